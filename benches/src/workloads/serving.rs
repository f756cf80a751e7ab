//! The requests of a service to `limbwise serve`, over HTTP on the loopback address.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use limbwise_engine::Proof;
use limbwise_services::{Client, Daemon, JSON, QueueServer, WTNS};
use serde_json::Value;
use tempfile::TempDir;

use super::Workload;
use super::circom::Source;
use super::snark::falsify;
use crate::circuits::Instances;

const NAME: &str = "circuit";
/// One request takes milliseconds, so its median is of many.
const SINGLE_RUNS: usize = 501;
const LONG_RUNS: usize = 3;

/// Who asks for proofs, and how.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    /// What the requests carry.
    pub source: Source,
    /// The clients, each of which has a thread and a connection, and sends one request at a time.
    pub clients: usize,
    /// The requests of a run. They take the statements in turn.
    pub requests: usize,
    /// Whether the time is divided by the number of requests.
    pub is_per_request: bool,
    /// Whether the jobs pass through a queue server to one worker.
    pub is_fleet: bool,
}

/// Times the requests of a load, from the first byte that is sent to the last proof that is received.
pub struct Requests {
    instances: Rc<Instances>,
    load: Load,
    bodies: Vec<Vec<u8>>,
    clients: Vec<Client>,
    answers: Vec<String>,
    /// The process that proves.
    prover: Client,
    queue: Option<QueueServer>,
    _servers: (Vec<Daemon>, TempDir),
}

impl Requests {
    /// Starts the servers with default settings, and waits until the key is loaded.
    pub fn new(program: &Path, device: &str, instances: Rc<Instances>, load: Load) -> Result<Self> {
        let folder = TempDir::new()?;
        std::os::unix::fs::symlink(instances.folder.path(), folder.path().join(NAME))?;
        let queue = load.is_fleet.then(|| QueueServer::start(""));
        let start = |role: &&str| {
            let mut command = Command::new(program);
            command.arg(role).arg(folder.path()).args(["--listen=127.0.0.1:0", "--device", device]);
            Daemon::start(
                command.args(queue.as_ref().map(|queue| format!("--queue={}", queue.url()))),
            )
        };
        let roles: &[&str] = if load.is_fleet { &["serve", "worker"] } else { &["serve"] };
        let mut servers = Vec::from_iter(roles.iter().map(start));
        let (front, prover) = (servers[0].client().address, servers[roles.len() - 1].client());

        let extension = if load.source == Source::Inputs { "json" } else { "wtns" };
        let body = |index| fs::read(instances.folder.path().join(format!("{index}.{extension}")));
        let bodies = (0..instances.witnesses.len()).map(body).collect::<Result<_, _>>()?;
        let clients = Vec::from_iter((0..load.clients).map(|_| Client::new(front)));
        let answers = Vec::new();
        Ok(Self {
            instances,
            load,
            bodies,
            clients,
            answers,
            prover,
            queue,
            _servers: (servers, folder),
        })
    }

    fn proof_of(&self, request: usize) -> Result<Proof> {
        let answer: Value = serde_json::from_str(self.answers.get(request).context("no answer")?)?;
        let [public, proof] = ["publicSignals", "proof"].map(|name| answer[name].to_string());
        self.instances.read_proof(request % self.bodies.len(), public.as_bytes(), proof.as_bytes())
    }
}

impl Workload for Requests {
    fn runs(&self) -> usize {
        if self.load.requests == 1 { SINGLE_RUNS } else { LONG_RUNS }
    }

    fn parts(&self) -> u32 {
        if self.load.is_per_request { self.load.requests as u32 } else { 1 }
    }

    fn run(&mut self) -> Result<()> {
        let (Load { source, requests, .. }, bodies, taken) =
            (self.load, &self.bodies, AtomicUsize::new(0));
        let (route, content_type) =
            (format!("{NAME}/proofs"), if source == Source::Inputs { JSON } else { WTNS });
        let work = |client: &Client| {
            let own = std::iter::repeat_with(|| taken.fetch_add(1, Relaxed))
                .take_while(|&index| index < requests);
            Vec::from_iter(own.map(|index| {
                (index, client.post(&route, content_type, &bodies[index % bodies.len()]))
            }))
        };
        let mut answers = thread::scope(|scope| {
            let others =
                Vec::from_iter(self.clients[1..].iter().map(|client| scope.spawn(|| work(client))));
            let mut all = work(&self.clients[0]);
            all.extend(others.into_iter().flat_map(|thread| thread.join().expect("a client")));
            all
        });
        answers.sort_by_key(|(index, _)| *index);
        self.answers.clear();
        for (_, answer) in answers {
            ensure!(answer.status == 200, "{}: {}", answer.status, answer.text);
            self.answers.push(answer.text);
        }
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        let proofs = (0..self.load.requests).map(|request| self.proof_of(request));
        let are_valid = |proofs: Vec<Proof>| {
            proofs.chunks(self.bodies.len()).all(|round| self.instances.accepts(round))
        };
        Ok(proofs.collect::<Result<_>>().is_ok_and(are_valid))
    }

    fn corrupt(&mut self) -> Result<()> {
        let last = self.load.requests - 1;
        let proof = falsify(self.instances.key.verification_key(), &self.proof_of(last)?)?;
        let mut answer: Value = serde_json::from_str(&self.answers[last])?;
        answer["proof"] = serde_json::from_str(&proof.to_json())?;
        self.answers[last] = answer.to_string();
        Ok(())
    }

    fn steps(&self) -> Result<Option<String>> {
        let [jobs, batches, seconds] = ["batch_size_sum", "batch_size_count", "batch_seconds_sum"]
            .map(|name| self.prover.metric(name, NAME));
        let mut steps = format!(
            "  a batch has {:.1} proofs, and takes {:.2} ms\n",
            jobs / batches,
            1e3 * seconds / batches
        );
        if let Some(queue) = &self.queue {
            let info: String = queue.query("INFO cpu");
            let used = |field: &str| {
                let value =
                    info.lines().find_map(|line| line.strip_prefix(field)?.parse::<f64>().ok());
                value.with_context(|| format!("the queue server tells no {field}"))
            };
            let seconds = used("used_cpu_sys:")? + used("used_cpu_user:")?;
            writeln!(
                steps,
                "  a job takes {:.0} us of the queue server's CPU time",
                1e6 * seconds / jobs
            )?;
        }
        Ok(Some(steps))
    }
}
