//! A folder of circuits, and the services that run on it.

use std::ops::Deref;
use std::path::PathBuf;
use std::thread::{self, JoinHandle};

use limbwise_server::engine::{Devices, TestKeys, witness};
use limbwise_server::{
    Access, Catalog, Fleet, Limits, Listener, Provers, Result, Service, Shutdown,
};
use limbwise_services::{Client, QueueServer, factors};
use tempfile::TempDir;

pub(crate) struct Site {
    folder: TempDir,
    pub(crate) limits: Limits,
    pub(crate) access: Access,
    pub(crate) devices: Devices,
    pub(crate) programs: witness::Limits,
}

/// A service, and a client of it. Dropping it begins the shutdown.
pub(crate) struct Running {
    client: Client,
    pub(crate) shutdown: Shutdown,
    thread: Option<JoinHandle<Result<()>>>,
    is_on_gpus: bool,
}

impl Site {
    /// Makes a folder with the circuit of factors under each name.
    pub(crate) fn new(names: &[&str]) -> Self {
        let (limits, access, programs) = Default::default();
        let (folder, devices) = (TempDir::new().unwrap(), Devices::Cpu { reason: None });
        names.iter().for_each(|name| factors::install_in(&folder.path().join(name)));
        Self { folder, limits, access, devices, programs }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn catalog(&self) -> Result<Catalog> {
        Catalog::open(&self.folder, self.programs)
    }

    pub(crate) fn standalone(&self) -> Running {
        self.starting().once_ready()
    }

    pub(crate) fn starting(&self) -> Running {
        self.run(|listener| Service::Standalone {
            listener,
            limits: self.limits,
            provers: self.provers(),
        })
    }

    pub(crate) fn front(&self, queue: &QueueServer) -> Running {
        self.run(|listener| Service::Front { listener, limits: self.limits, fleet: fleet(queue) })
            .once_ready()
    }

    pub(crate) fn worker(&self, queue: &QueueServer) -> Running {
        let (fleet, provers) = (fleet(queue), self.provers());
        self.run(|listener| Service::Worker { fleet, provers, probes: Some(listener) }).once_ready()
    }

    /// Runs a test on a standalone server, and then on a front with one worker.
    pub(crate) fn in_both_ways(&self, test: impl Fn(&Client)) {
        test(&self.standalone());
        let queue = QueueServer::start("");
        let _worker = self.worker(&queue);
        test(&self.front(&queue));
    }

    fn provers(&self) -> Provers {
        Provers { devices: self.devices.clone(), test_keys: TestKeys::Refuse }
    }

    fn run(&self, service: impl FnOnce(Listener) -> Service) -> Running {
        let listener = Listener::bind("127.0.0.1:0".parse().unwrap(), &self.access).unwrap();
        let (client, shutdown) = (Client::new(listener.address()), Shutdown::default());
        let (service, catalog, signal) =
            (service(listener), self.catalog().unwrap(), shutdown.clone());
        Running {
            client,
            shutdown,
            thread: Some(thread::spawn(move || service.run(catalog, &signal))),
            is_on_gpus: matches!(self.devices, Devices::Gpus(_)),
        }
    }
}

fn fleet(queue: &QueueServer) -> Fleet {
    Fleet::new(&queue.url()).unwrap().lease(std::time::Duration::from_secs(2))
}

impl Running {
    fn once_ready(self) -> Self {
        self.client.clone().once_ready();
        self
    }

    /// Waits for the service to end by itself.
    pub(crate) fn end(&mut self) -> Result<()> {
        self.thread.take().unwrap().join().unwrap()
    }
}

impl Deref for Running {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.shutdown.begin();
        // The process must not exit while the driver is freeing memory.
        if let Some(thread) = self.thread.take().filter(|_| self.is_on_gpus) {
            _ = thread.join();
        }
    }
}
