//! A client of `limbwise serve`.

use std::net::SocketAddr;

use serde_json::Value;
use ureq::Agent;
use ureq::http::{HeaderMap, Request};

use crate::{PATIENCE, eventually};

/// The content type of an input.
pub const JSON: &str = "application/json";
/// The content type of a witness.
pub const WTNS: &str = "application/octet-stream";

/// Sends requests to one server, and keeps its connections open. Clones share them.
#[derive(Clone)]
pub struct Client {
    /// The server's address.
    pub address: SocketAddr,
    agent: Agent,
    headers: Vec<(&'static str, String)>,
}

/// What a server has answered.
#[derive(Debug)]
pub struct Answer {
    /// The status code.
    pub status: u16,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub text: String,
}

impl Client {
    /// Makes a client with connections of its own.
    pub fn new(address: SocketAddr) -> Self {
        let config = Agent::config_builder().http_status_as_error(false).proxy(None);
        let agent = config.timeout_recv_response(Some(PATIENCE)).build().into();
        Self { address, agent, headers: Vec::new() }
    }

    /// Returns a client that adds a header to each request.
    pub fn with(&self, header: &'static str, value: impl Into<String>) -> Self {
        let mut client = self.clone();
        client.headers.push((header, value.into()));
        client
    }

    /// Sends a request, and returns an error only if no answer comes.
    pub fn send(&self, method: &str, path: &str, body: &[u8]) -> Result<Answer, ureq::Error> {
        let request =
            Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        let request = self
            .headers
            .iter()
            .fold(request, |request, (name, value)| request.header(*name, value));
        let (head, mut body) = self.agent.run(request.body(body)?)?.into_parts();
        Ok(Answer {
            status: head.status.as_u16(),
            headers: head.headers,
            text: body.read_to_string()?,
        })
    }

    /// Gets a path.
    #[track_caller]
    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, &[]).expect("an answer")
    }

    /// Posts a body to a route under `/v1/circuits/`.
    #[track_caller]
    pub fn post(&self, route: &str, content_type: &str, body: impl AsRef<[u8]>) -> Answer {
        let client = self.with("content-type", content_type);
        client.send("POST", &format!("/v1/circuits/{route}"), body.as_ref()).expect("an answer")
    }

    /// Submits an input as a job, and returns the job's id.
    #[track_caller]
    pub fn submit(&self, circuit: &str, input: impl AsRef<[u8]>) -> String {
        self.post(&format!("{circuit}/jobs"), JSON, input).expect(202)["id"]
            .as_str()
            .expect("an id")
            .to_owned()
    }

    /// Returns what the server says about a job.
    #[track_caller]
    pub fn job(&self, id: &str) -> Value {
        self.get(&format!("/v1/jobs/{id}")).expect(200)
    }

    /// Waits until a job has one of these statuses.
    #[track_caller]
    pub fn wait_for(&self, id: &str, statuses: &[&str]) -> Value {
        let has_one = |job: &Value| statuses.iter().any(|status| job["status"] == *status);
        eventually(&format!("a job to be one of {statuses:?}"), || {
            Some(self.job(id)).filter(has_one)
        })
    }

    /// Waits until a job is done or has failed.
    #[track_caller]
    pub fn result(&self, id: &str) -> Value {
        self.wait_for(id, &["done", "failed"])
    }

    /// Waits until the server is ready.
    #[track_caller]
    pub fn once_ready(self) -> Self {
        eventually("a server to be ready", || (self.get("/readyz").status == 200).then_some(()));
        self
    }

    /// Returns the value of one circuit's metric, which is 0 until it appears.
    pub fn metric(&self, name: &str, circuit: &str) -> f64 {
        let (text, start) =
            (self.get("/metrics").text, format!("limbwise_{name}{{circuit={circuit:?}}} "));
        let value = text.lines().find_map(|line| line.strip_prefix(&start));
        value.map_or(0.0, |value| value.parse().expect("a number"))
    }
}

impl Answer {
    /// Checks the status, and parses the body.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str(&self.text).expect("JSON")
    }

    /// Checks the status, and a part of the error.
    #[track_caller]
    pub fn refuses(&self, status: u16, says: &str) {
        let error = self.expect(status)["error"].as_str().expect("an error").to_owned();
        assert!(error.contains(says), "{error:?} does not say {says:?}");
    }
}
