//! What only the queue of a fleet does.

use super::*;

const LEASE: Duration = Duration::from_millis(800);

async fn connect(server: &QueueServer) -> Redis {
    Redis::connect(&Fleet::new(&server.url()).unwrap().lease(LEASE), LONG).await.unwrap()
}

#[tokio::test]
async fn a_slow_worker_keeps_its_job_and_a_dead_ones_goes_to_another() {
    let (server, key) = (QueueServer::start(""), key("a"));
    let (slow, other) = (connect(&server).await, connect(&server).await);
    let id = other.submit(job(&key, ROOMY, b"x"), None).await.unwrap();
    let _held = next_lease(&slow, &key).await;
    assert!(timeout(3 * LEASE, next_lease(&other, &key)).await.is_err());

    drop(slow);
    let lease = next_lease(&other, &key).await;
    assert_eq!((lease.id, lease.must_run_alone), (id, false));
    assert_eq!(other.start(&lease).await.unwrap().unwrap().bytes, "x");
}

#[tokio::test]
async fn a_job_fails_only_once_a_third_worker_has_died_with_it_alone() {
    let (server, key) = (QueueServer::start(""), key("a"));
    let queue = connect(&server).await;
    let id = queue.submit(job(&key, ROOMY, b"x"), None).await.unwrap();
    // The third worker dies while the job waits to be alone, so that proves nothing.
    for (is_alone, starts) in [(false, true), (false, true), (true, false), (true, true)] {
        let lease = next_lease(&queue, &key).await;
        assert_eq!(lease.must_run_alone, is_alone);
        assert!(!starts || queue.start(&lease).await.unwrap().is_some());
    }
    eventually(async || {
        assert!(take(&queue, &key, 1).await.is_empty());
        state(&queue, id).await.contains("three workers have died").then_some(())
    })
    .await;
    assert_eq!(server.query::<Vec<String>>("KEYS limbwise:body:*"), [""; 0]);
}

#[tokio::test]
async fn a_restart_of_the_server_takes_no_job_from_a_live_worker_or_a_waiting_client() {
    let (mut server, key) = (QueueServer::start("--appendonly yes --appendfsync always"), key("a"));
    let (front, worker, other) =
        (connect(&server).await, connect(&server).await, connect(&server).await);
    let mut arrivals = worker.arrivals(&key).await.unwrap();
    let (outcome, ()) = tokio::join!(front.run(job(&key, ROOMY, b"x")), async {
        let lease = next_lease(&worker, &key).await;
        server.kill();
        assert!(matches!(front.status(lease.id).await, Err(Refusal::Unavailable(_))));
        server.restart();
        eventually(async || other.unfinished(&key).await.ok()).await;
        assert!(timeout(2 * LEASE, next_lease(&other, &key)).await.is_err());
        assert_eq!(worker.start(&lease).await.unwrap().unwrap().bytes, "x");
        worker.finish(&lease, Err(failure("own"))).await.unwrap();
    });
    assert_eq!(outcome.unwrap().unwrap_err(), failure("own"));

    arrivals.mark_unchanged();
    front.submit(job(&key, ROOMY, b"y"), None).await.unwrap();
    timeout(LONG, arrivals.changed()).await.unwrap().unwrap();
}

#[tokio::test]
async fn an_entry_of_another_version_is_left_alone() {
    let (server, key) = (QueueServer::start(""), key("a"));
    let (queue, stream) = (connect(&server).await, format!("limbwise:stream:{}", key.hash));
    let first = queue.submit(job(&key, ROOMY, b"x"), None).await.unwrap();
    server.query::<()>(&format!("XADD {stream} * version 2 other fields"));
    let second = queue.submit(job(&key, ROOMY, b"y"), None).await.unwrap();
    let leases = take(&queue, &key, 9).await;
    assert!(leases.iter().map(|lease| lease.id).eq([first, second]));
    assert!(timeout(3 * LEASE, next_lease(&queue, &key)).await.is_err());
    assert_eq!(server.query::<usize>(&format!("XLEN {stream}")), 3);

    server.query::<()>(&format!("HSET limbwise:job:{first} version 2"));
    assert!(queue.status(first).await.unwrap_err().to_string().contains("format version 2"));
}

/// These commands are what version 1 stores, so a queue that an earlier release has filled keeps working.
#[tokio::test]
async fn a_job_and_a_result_of_version_1_are_read() {
    let (server, key) = (QueueServer::start(""), key("a"));
    let (hash, [queued, done]) = (key.hash, [1, 2].map(JobId::from_u128));
    let outcome = r#"{"Ok":{"proof":{"protocol":"groth16"},"publicSignals":["6"]}}"#;
    for command in [
        format!("XGROUP CREATE limbwise:stream:{hash} workers 0 MKSTREAM"),
        format!("XADD limbwise:stream:{hash} 1-0 version 1 id {queued} bytes 2"),
        format!(
            "HSET limbwise:job:{queued} version 1 state queued hash {hash} entry 1-0 bytes 2 channel  keep_ms 600000"
        ),
        format!("SET limbwise:body:{queued} {}{{}}", "i".repeat(128)),
        format!("HSET limbwise:job:{done} version 1 state ended outcome {outcome}"),
    ] {
        server.query::<()>(&command);
    }
    let queue = connect(&server).await;
    let Ok(Some(Status::Ended(Ok(proved)))) = queue.status(done).await else { panic!() };
    assert_eq!(proved.public_signals.get(), r#"["6"]"#);
    let lease = next_lease(&queue, &key).await;
    let body = queue.start(&lease).await.unwrap().unwrap();
    assert_eq!((body.format, &body.bytes[..]), (Format::Input, &b"{}"[..]));
    queue.finish(&lease, Err(failure("own"))).await.unwrap();
    let stored: String = server.query(&format!("HGET limbwise:job:{queued} outcome"));
    assert_eq!(stored, r#"{"Err":{"fault":"unprovable","message":"own"}}"#);
}

#[tokio::test]
async fn no_body_outlasts_its_job_or_reaches_the_slow_log_and_every_key_expires() {
    let server = QueueServer::start("--slowlog-log-slower-than 0 --slowlog-max-len 9999");
    let (queue, key, one) = (connect(&server).await, key("a"), Capacity { jobs: 1, ..ROOMY });
    let bodies = || server.query::<Vec<String>>("KEYS limbwise:body:*").len();
    let once = Idempotency::new("a", b"once", b"secret");
    queue.submit(job(&key, one, b"secret"), Some(once)).await.unwrap();
    for _ in 0..5 {
        assert_eq!(queue.submit(job(&key, one, b"secret"), None).await, Err(Refusal::Full));
    }
    let all_expire = || {
        let keys = server.query::<Vec<String>>("KEYS *");
        keys.iter().all(|key| server.query::<i64>(&format!("TTL {key}")) > 0)
    };
    assert!(bodies() == 1 && all_expire());
    queue.finish(&*next_lease(&queue, &key).await, Err(failure("no"))).await.unwrap();
    assert!(bodies() == 0 && all_expire());

    let log = format!("{:?}", server.query::<::redis::Value>("SLOWLOG GET -1"));
    assert!(!log.contains("secret"));
    // Once the queue has been full, further bodies do not travel to it.
    assert_eq!(log.matches("\"SET\"").count(), 2, "{log}");
}

#[tokio::test]
async fn a_server_that_is_out_of_memory_refuses_jobs_and_still_ends_them() {
    let (server, key) = (QueueServer::start(""), key("a"));
    let queue = connect(&server).await;
    let once = Some(Idempotency::new("a", b"once", b"x"));
    let id = queue.submit(job(&key, ROOMY, b"x"), once).await.unwrap();
    server.query::<()>("CONFIG SET maxmemory 1");
    assert_eq!(queue.submit(job(&key, ROOMY, b"x"), once).await, Ok(id));
    assert_eq!(queue.submit(job(&key, ROOMY, b"y"), None).await, Err(Refusal::Full));
    for _ in 0..3 {
        let lease = next_lease(&queue, &key).await;
        assert!(queue.start(&lease).await.unwrap().is_some());
        if lease.must_run_alone {
            queue.finish(&lease, Err(failure("own"))).await.unwrap();
        }
    }
    assert_eq!(state(&queue, id).await, "own");
}

#[tokio::test]
async fn a_job_that_is_given_back_waits_for_a_busy_worker_and_fails_on_the_third() {
    let (server, key) = (QueueServer::start(""), key("a"));
    let workers = [connect(&server).await, connect(&server).await, connect(&server).await];
    let mut held = Vec::new();
    for worker in &workers {
        worker.submit(job(&key, ROOMY, b"keeps it busy"), None).await.unwrap();
        held.push(next_lease(worker, &key).await);
    }
    let id = workers[0].submit(job(&key, ROOMY, b"x"), None).await.unwrap();
    for (index, worker) in workers.iter().enumerate() {
        assert_eq!(state(worker, id).await, "Queued");
        let lease = next_lease(worker, &key).await;
        assert_eq!((lease.id, lease.must_run_alone), (id, false));
        worker.give_back(&lease, failure(index)).await.unwrap();
        assert!(index > 0 || timeout(3 * LEASE, next_lease(worker, &key)).await.is_err());
    }
    assert_eq!(state(&workers[0], id).await, "2");
}

#[tokio::test]
async fn a_client_that_leaves_while_the_server_is_slow_leaves_no_stray_body() {
    let (server, key) = (QueueServer::start(""), key("a"));
    let queue = connect(&server).await;
    assert!(timeout(BRIEF, queue.run(job(&key, ROOMY, b"subscribes"))).await.is_err());
    server.query::<()>("CLIENT PAUSE 1500 WRITE");
    assert!(timeout(BRIEF, queue.run(job(&key, ROOMY, b"x"))).await.is_err());
    _ = timeout(BRIEF, queue.submit(job(&key, ROOMY, b"y"), None)).await;
    queue.drain().await;
    let bodies = server.query::<Vec<String>>("KEYS limbwise:body:*").len();
    assert_eq!((bodies, queue.unfinished(&key).await), (1, Ok(1)));
}
