//! The queue of a fleet, on the streams of Redis or Valkey. `queue.lua` has the layout of its keys.

mod intake;
mod leases;
mod link;
mod mailbox;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use redis::{ConnectionInfo, IntoConnectionInfo};
use tokio::sync::{OnceCell, mpsc, oneshot, watch};
use tokio::time::timeout;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};
use tracing::warn;

use self::intake::{Intake, Owner};
use self::leases::Leases;
use self::link::{Link, Patience};
use self::mailbox::{ARRIVALS, Mailbox};
use super::{Idempotency, KeyId, Lease, NewJob, Queue, Refusal, Taken};
use crate::job::{Body, Failure, Fault, JobId, Outcome, Status};
use crate::threads::unwound;
use crate::{Error, Result};

const MIN_LEASE: Duration = Duration::from_millis(100);
const KILLER: &str = "three workers have died on this job, and the last of them ran no other";

/// The Redis or Valkey server that the processes of a fleet share. `Debug` shows no password.
#[derive(Clone)]
pub struct Fleet {
    server: ConnectionInfo,
    lease: Duration,
}

impl Fleet {
    /// The default of [`Self::lease`].
    pub const LEASE: Duration = Duration::from_secs(10);

    /// Takes a URL such as `redis://host:6379/0`, or `rediss://user:password@host` for TLS.
    ///
    /// # Errors
    ///
    /// [`Error::Queue`] if the URL is malformed.
    pub fn new(url: &str) -> Result<Self> {
        let malformed = |_| Error::Queue("expected a URL such as redis://host:6379".to_owned());
        Ok(Self { server: url.into_connection_info().map_err(malformed)?, lease: Self::LEASE })
    }

    /// Sets how long a worker may be silent before its jobs go to another. All workers need the same
    /// value. A worker that is merely slow is not silent.
    #[must_use]
    pub fn lease(self, lease: Duration) -> Self {
        Self { lease: lease.max(MIN_LEASE), ..self }
    }
}

impl fmt::Debug for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fleet({})", self.server.addr())
    }
}

pub(crate) struct Redis {
    link: Arc<Link>,
    leases: Arc<Leases>,
    mailbox: Arc<Mailbox>,
    hears_outcomes: OnceCell<()>,
    intake: Arc<Intake>,
    /// A disconnect cancels the HTTP handler, so these tasks add and withdraw its job instead.
    errands: TaskTracker,
    _background: AbortOnDropHandle<()>,
}

/// What `take` and `reclaim` of `queue.lua` answer.
type Leased = (Option<u64>, Vec<(String, bool)>, usize);

impl Redis {
    pub(crate) async fn connect(fleet: &Fleet, keep_results: Duration) -> Result<Self> {
        let (sender, pushes) = mpsc::unbounded_channel();
        let link = Link::connect(&fleet.server, sender).await;
        let link =
            link.map_err(|error| Error::Queue(format!("{}: {error}", fleet.server.addr())))?;
        let link = Arc::new(link);
        let (leases, mailbox) = (Arc::new(Leases::new(fleet.lease)), Arc::new(Mailbox::new()));
        Ok(Self {
            link: link.clone(),
            leases: leases.clone(),
            mailbox: mailbox.clone(),
            hears_outcomes: OnceCell::new(),
            intake: Intake::new(link.clone(), keep_results).into(),
            errands: TaskTracker::new(),
            _background: AbortOnDropHandle::new(tokio::spawn(async move {
                tokio::join!(leases.keep_renewing(&link), mailbox.deliver_all(pushes));
            })),
        })
    }

    fn taken(&self, key: &KeyId, (retry_ms, jobs, foreign): Leased) -> Taken {
        if foreign > 0 {
            warn!(
                circuit = &*key.name,
                "{foreign} jobs of another format version are left to a newer worker"
            );
        }
        let lease = |(id, must_run_alone): (String, bool)| {
            Some(self.leases.hold(Lease { id: id.parse().ok()?, must_run_alone }))
        };
        let retry_in = retry_ms.map_or(self.leases.beat(), Duration::from_millis);
        Taken { leases: jobs.into_iter().filter_map(lease).collect(), retry_in }
    }
}

/// Redis refuses an expiry that overflows its clock, so the result saturates at seven weeks.
fn milliseconds(time: Duration) -> u32 {
    time.as_millis().try_into().unwrap_or(u32::MAX)
}

fn to_json(outcome: &Outcome) -> String {
    serde_json::to_string(outcome).expect("an outcome has only strings and JSON")
}

fn lost() -> Refusal {
    Refusal::Unavailable("it has lost the job".to_owned())
}

#[async_trait]
impl Queue for Redis {
    async fn submit(&self, job: NewJob<'_>, once: Option<Idempotency>) -> Result<JobId, Refusal> {
        let owner = Owner::Polling(once);
        unwound(self.errands.spawn(self.intake.add(JobId::new_v4(), job, owner)).await)
    }

    async fn run(&self, job: NewJob<'_>) -> Result<Outcome, Refusal> {
        let (channel, id) = (&self.mailbox.outcomes, JobId::new_v4());
        self.hears_outcomes.get_or_try_init(|| self.link.subscribe(channel)).await?;
        let (mut published, adding) =
            (self.mailbox.expect(id), self.intake.add(id, job, Owner::Waiting(channel)));
        let ((answer, added), (_presence, client_left)) =
            (oneshot::channel(), oneshot::channel::<()>());
        let (link, mailbox) = (self.link.clone(), self.mailbox.clone());
        self.errands.spawn(async move {
            _ = answer.send(adding.await);
            _ = client_left.await;
            mailbox.forget(id);
            // If the call fails, the job runs for nobody, and its result expires.
            _ = link.call::<()>(Patience::CLIENT, ("forget", id.to_string())).await;
        });
        added.await.map_err(|_| lost())??;
        loop {
            if let Ok(outcome) = timeout(self.leases.beat(), &mut published).await {
                return outcome.map_err(|_| lost());
            }
            // An error is no reason to stop waiting, as Redis may come back with the job.
            match self.status(id).await {
                Ok(Some(Status::Ended(outcome))) => return Ok(outcome),
                Ok(None) => return Err(lost()),
                _ => {}
            }
        }
    }

    async fn status(&self, id: JobId) -> Result<Option<Status>, Refusal> {
        let (state, outcome): (Option<String>, Option<String>) =
            self.link.call(Patience::CLIENT, ("status", id.to_string())).await?;
        Ok(match (state.as_deref(), outcome) {
            (None, _) => None,
            (_, Some(json)) => {
                Some(Status::Ended(serde_json::from_str(&json).map_err(|_| lost())?))
            }
            (Some("queued"), None) => Some(Status::Queued),
            (_, None) => Some(Status::Running),
        })
    }

    async fn unfinished(&self, key: &KeyId) -> Result<usize, Refusal> {
        self.link.call(Patience::NONE, ("unfinished", key.hash.to_string())).await
    }

    async fn drain(&self) {
        self.errands.close();
        self.errands.wait().await;
    }

    async fn arrivals(&self, key: &KeyId) -> Result<watch::Receiver<()>, Refusal> {
        self.link.subscribe(ARRIVALS).await.map(|()| self.mailbox.arrivals_of(key.hash))
    }

    async fn take(&self, key: &KeyId, count: usize, min_wait: Duration) -> Result<Taken, Refusal> {
        let (hash, worker) = (key.hash.to_string(), &self.leases.worker);
        if self.leases.is_search_due(key.hash) {
            let (lease, killer) =
                (self.leases.duration, to_json(&Err(Fault::Server.because(KILLER))));
            let reclaim = ("reclaim", &hash, worker, count, milliseconds(lease), killer);
            match self.link.call::<Leased>(Patience::NONE, reclaim).await? {
                (None, ..) => self.leases.found_none(key.hash),
                leased => return Ok(self.taken(key, leased)),
            }
        }
        let take = ("take", &hash, worker, count, milliseconds(min_wait));
        Ok(self.taken(key, self.link.call(Patience::NONE, take).await?))
    }

    async fn start(&self, lease: &Lease) -> Result<Option<Body>, Refusal> {
        if lease.must_run_alone {
            self.link.call::<()>(Patience::WORKER, ("start_alone", lease.id.to_string())).await?;
        }
        self.link.fetch_body(lease.id).await
    }

    async fn finish(&self, lease: &Lease, outcome: Outcome) -> Result<(), Refusal> {
        self.link.call(Patience::WORKER, ("finish", lease.id.to_string(), to_json(&outcome))).await
    }

    async fn give_back(&self, lease: &Lease, failure: Failure) -> Result<(), Refusal> {
        let (id, outcome) = (lease.id.to_string(), to_json(&Err(failure)));
        self.link.call(Patience::WORKER, ("give_back", id, &self.leases.worker, outcome)).await
    }
}
