//! One suite for both queues, and then what only a fleet has.

mod leases;

use std::collections::{HashMap, VecDeque};
use std::pin::pin;

use bytes::Bytes;
use limbwise_services::QueueServer;
use rand::Rng;
use tokio::time::{sleep, timeout};

use super::*;
use crate::job::{Fault, Format};

const ROOMY: Capacity = Capacity { jobs: 1000, bytes: 1 << 20, results: 1000 };
const LONG: Duration = Duration::from_secs(600);
const BRIEF: Duration = Duration::from_millis(300);

/// Runs each test on both queues, which keep results for the given time.
macro_rules! on_both_queues {
    ($($test:ident: $keep:expr,)*) => {$(
        mod $test {
            use super::*;

            #[tokio::test]
            async fn embedded() {
                $test(&Embedded::new($keep)).await;
            }

            #[tokio::test]
            async fn redis() {
                let server = QueueServer::start("");
                let fleet = Fleet::new(&server.url()).unwrap().lease(Duration::from_secs(2));
                $test(&Redis::connect(&fleet, $keep).await.unwrap()).await;
            }
        }
    )*};
}

on_both_queues! {
    a_job_passes_through_its_states_and_keeps_its_first_outcome: LONG,
    a_repeated_key_gives_the_same_job_even_in_a_full_queue: LONG,
    a_lone_job_may_exceed_the_bytes: LONG,
    results_take_room_until_they_expire: BRIEF,
    a_waiting_client_gets_its_outcome_and_leaves_nothing: LONG,
    a_client_that_leaves_withdraws_its_job: LONG,
    an_arrival_wakes_a_worker_that_may_have_to_wait: LONG,
    a_job_that_the_only_worker_gives_back_fails: LONG,
    random_operations_match_a_model: LONG,
}

fn key(name: &str) -> KeyId {
    KeyId { name: name.into(), hash: blake3::hash(name.as_bytes()) }
}

fn job<'a>(key: &'a KeyId, capacity: Capacity, bytes: &[u8]) -> NewJob<'a> {
    let format = if bytes.len().is_multiple_of(2) { Format::Witness } else { Format::Input };
    NewJob { key, capacity, body: Body { format, bytes: Bytes::copy_from_slice(bytes) } }
}

fn failure(message: impl ToString) -> Failure {
    Fault::Unprovable.because(message.to_string())
}

/// Returns the state of a job, or the message of its failure.
async fn state(queue: &dyn Queue, id: JobId) -> String {
    match queue.status(id).await.unwrap() {
        None => "unknown".into(),
        Some(Status::Ended(outcome)) => outcome.unwrap_err().message,
        Some(other) => format!("{other:?}"),
    }
}

async fn take(queue: &dyn Queue, key: &KeyId, count: usize) -> Vec<Arc<Lease>> {
    queue.take(key, count, Duration::ZERO).await.unwrap().leases
}

async fn eventually<T>(mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    for _ in 0..6000 {
        match ask().await {
            Some(answer) => return answer,
            None => sleep(Duration::from_millis(10)).await,
        }
    }
    panic!("gave up waiting");
}

async fn next_lease(queue: &dyn Queue, key: &KeyId) -> Arc<Lease> {
    eventually(async || take(queue, key, 1).await.pop()).await
}

async fn a_job_passes_through_its_states_and_keeps_its_first_outcome(queue: &dyn Queue) {
    let key = key("a");
    let id = queue.submit(job(&key, ROOMY, b"\0\r\n\xff"), None).await.unwrap();
    assert_eq!(state(queue, id).await, "Queued");
    let lease = next_lease(queue, &key).await;
    assert_eq!((lease.id, state(queue, id).await), (id, "Running".into()));
    let body = queue.start(&lease).await.unwrap().unwrap();
    assert_eq!((body.format, &body.bytes[..]), (Format::Witness, &b"\0\r\n\xff"[..]));

    for message in ["first \"\n", "second"] {
        queue.finish(&lease, Err(failure(message))).await.unwrap();
        assert_eq!(state(queue, id).await, "first \"\n");
    }
    assert!(queue.start(&lease).await.unwrap().is_none());
    assert_eq!(state(queue, JobId::new_v4()).await, "unknown");
}

async fn a_repeated_key_gives_the_same_job_even_in_a_full_queue(queue: &dyn Queue) {
    let (key, one) = (key("a"), Capacity { jobs: 1, ..ROOMY });
    let submit = async |circuit, once: &[u8], body| {
        queue.submit(job(&key, one, body), Some(Idempotency::new(circuit, once, body))).await
    };
    let id = submit("a", b"once", b"x").await.unwrap();
    assert_eq!(submit("a", b"other", b"x").await, Err(Refusal::Full));
    assert_eq!(submit("b", b"once", b"x").await, Err(Refusal::Full));
    assert_eq!(submit("a", b"once", b"x").await, Ok(id));
    assert_eq!(submit("a", b"once", b"y").await, Err(Refusal::OtherBody));
    queue.finish(&*next_lease(queue, &key).await, Err(failure("no"))).await.unwrap();
    assert_eq!(submit("a", b"once", b"x").await, Ok(id));
    assert_eq!(queue.unfinished(&key).await, Ok(0));
}

async fn a_lone_job_may_exceed_the_bytes(queue: &dyn Queue) {
    let (key, tight) = (key("a"), Capacity { bytes: 4, ..ROOMY });
    queue.submit(job(&key, tight, b"12345"), None).await.unwrap();
    assert_eq!(queue.submit(job(&key, tight, b"1"), None).await, Err(Refusal::Full));
}

async fn results_take_room_until_they_expire(queue: &dyn Queue) {
    let (key, one) = (key("a"), Capacity { results: 1, ..ROOMY });
    let submit = async |once| queue.submit(job(&key, one, b"x"), once).await;
    let once = Some(Idempotency::new("a", b"once", b"x"));
    let (id, lease) = (submit(once).await.unwrap(), next_lease(queue, &key).await);
    sleep(BRIEF).await;
    assert_eq!(submit(None).await, Err(Refusal::TooManyResults));
    let before = std::time::Instant::now();
    queue.finish(&lease, Err(failure("no"))).await.unwrap();

    let next = eventually(async || submit(once).await.ok().filter(|next| *next != id)).await;
    assert!(before.elapsed() >= BRIEF - Duration::from_millis(2));
    assert_eq!([state(queue, id).await, state(queue, next).await], ["unknown", "Queued"]);
}

async fn a_waiting_client_gets_its_outcome_and_leaves_nothing(queue: &dyn Queue) {
    let (key, no_results) = (key("a"), Capacity { results: 0, ..ROOMY });
    let (outcome, id) = tokio::join!(queue.run(job(&key, no_results, b"x")), async {
        let lease = next_lease(queue, &key).await;
        queue.finish(&lease, Err(failure("own"))).await.map(|()| lease.id).unwrap()
    });
    assert_eq!(outcome.unwrap().unwrap_err(), failure("own"));
    queue.drain().await;
    assert_eq!((state(queue, id).await, queue.unfinished(&key).await), ("unknown".into(), Ok(0)));
}

async fn a_client_that_leaves_withdraws_its_job(queue: &dyn Queue) {
    let key = key("a");
    let has = async |jobs| {
        eventually(async || (queue.unfinished(&key).await == Ok(jobs)).then_some(())).await
    };
    let lease = tokio::select! {
        _ = queue.run(job(&key, ROOMY, b"x")) => unreachable!(),
        _ = queue.run(job(&key, ROOMY, b"y")) => unreachable!(),
        lease = async { has(2).await; next_lease(queue, &key).await } => lease,
    };
    has(0).await;
    assert!(take(queue, &key, 9).await.is_empty() && queue.start(&lease).await.unwrap().is_none());
    queue.finish(&lease, Err(failure("late"))).await.unwrap();
    assert_eq!(state(queue, lease.id).await, "unknown");
}

async fn an_arrival_wakes_a_worker_that_may_have_to_wait(queue: &dyn Queue) {
    let (key, other) = (key("a"), key("b"));
    let (mut arrivals, others) =
        (queue.arrivals(&key).await.unwrap(), queue.arrivals(&other).await.unwrap());
    for _ in 0..2 {
        queue.submit(job(&key, ROOMY, b"x"), None).await.unwrap();
        timeout(LONG, pin!(arrivals.changed())).await.unwrap().unwrap();
        let early = queue.take(&key, 1, LONG).await.unwrap();
        assert!(early.leases.is_empty() && early.retry_in > LONG / 2 && early.retry_in <= LONG);
        sleep(BRIEF).await;
        assert_eq!(queue.take(&key, 1, BRIEF / 2).await.unwrap().leases.len(), 1);
    }
    assert!(!others.has_changed().unwrap());
}

async fn a_job_that_the_only_worker_gives_back_fails(queue: &dyn Queue) {
    let key = key("a");
    let id = queue.submit(job(&key, ROOMY, b"x"), None).await.unwrap();
    queue.give_back(&*next_lease(queue, &key).await, failure("own")).await.unwrap();
    eventually(async || {
        assert!(take(queue, &key, 1).await.is_empty());
        (state(queue, id).await == "own").then_some(())
    })
    .await;
}

async fn random_operations_match_a_model(queue: &dyn Queue) {
    let (keys, capacity) = ([key("a"), key("b")], Capacity { jobs: 6, bytes: 40, ..ROOMY });
    let (mut rng, mut bodies) = (limbwise_fixtures::rng(30), HashMap::<JobId, Vec<u8>>::new());
    let mut lines: [(VecDeque<JobId>, Vec<Arc<Lease>>); 2] = Default::default();
    for step in 0..1500 {
        let which = rng.gen_range(0..2);
        let (key, (queued, running)) = (&keys[which], &mut lines[which]);
        match rng.gen_range(0..5) {
            0 | 1 => {
                let body = Vec::from_iter((0..rng.gen_range(0..16)).map(|_| rng.r#gen::<u8>()));
                let all =
                    Vec::from_iter(queued.iter().chain(running.iter().map(|lease| &lease.id)));
                let bytes = body.len() + all.iter().map(|id| bodies[id].len()).sum::<usize>();
                let fits = all.len() < capacity.jobs && bytes <= capacity.bytes;
                let id = queue.submit(job(key, capacity, &body), None).await;
                assert_eq!(id.clone().err(), (!fits).then_some(Refusal::Full), "step {step}");
                queued.extend(id.inspect(|id| _ = bodies.insert(*id, body)));
            }
            2 => {
                let count = rng.gen_range(1..4);
                let Taken { leases, retry_in } =
                    queue.take(key, count, Duration::ZERO).await.unwrap();
                let expected = queued.drain(..count.min(queued.len()));
                assert!(leases.iter().map(|lease| lease.id).eq(expected), "step {step}");
                assert!(queued.is_empty() || retry_in.is_zero(), "step {step}");
                running.extend(leases);
            }
            _ if running.is_empty() => {}
            _ => {
                let lease = running.swap_remove(rng.gen_range(0..running.len()));
                let (body, sent) =
                    (queue.start(&lease).await.unwrap().unwrap(), &bodies[&lease.id]);
                assert_eq!(
                    (body.format, &body.bytes[..]),
                    (job(key, capacity, sent).body.format, &sent[..])
                );
                queue.finish(&lease, Err(failure(step))).await.unwrap();
                assert_eq!(state(queue, lease.id).await, step.to_string());
            }
        }
        assert_eq!(queue.unfinished(key).await, Ok(queued.len() + running.len()), "step {step}");
    }
}
