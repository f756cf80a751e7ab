//! Bearer tokens, and addresses beyond this machine.

use limbwise_server::{Access, Error, Fleet, Listener};
use limbwise_services::JSON;
use limbwise_services::factors::input;

use crate::harness::Site;

#[test]
fn a_token_guards_all_but_the_probes() {
    let mut site = Site::new(&["f"]);
    site.access = Access::Token("s3cret".into());
    let server = site.standalone();
    let wrong = ["Bearer s3cre", "Bearer s3crets", "Bearer ", "Basic s3cret", "s3cret"];
    for client in wrong.map(|header| server.with("authorization", header)).iter().chain([&*server])
    {
        for path in [
            "/v1/circuits",
            "/v1/circuits/g/verification-key",
            "/v1/jobs/1",
            "/metrics",
            "/openapi.json",
        ] {
            client.get(path).refuses(401, "token");
        }
        for route in ["f/proofs", "f/jobs"] {
            let answer = client.post(route, JSON, input(0));
            assert_eq!(
                (answer.status, &answer.headers["www-authenticate"]),
                (401, &"Bearer".parse().unwrap())
            );
        }
        assert_eq!([client.get("/healthz").status, client.get("/readyz").status], [200; 2]);
    }
    server.with("authorization", "bearer  s3cret").post("f/proofs", JSON, input(0)).expect(200);
}

/// Each of these is refused before a socket is made.
#[test]
fn an_open_address_needs_a_real_token() {
    for address in ["0.0.0.0:0", "[::]:0", "192.0.2.1:0", "[::ffff:192.0.2.1]:0"] {
        let bind = |access| Listener::bind(address.parse().unwrap(), &access);
        assert!(matches!(bind(Access::Local), Err(Error::Unprotected(_))));
        for token in ["", "two words", "é"] {
            assert!(matches!(bind(Access::Token(token.into())), Err(Error::BadToken)));
        }
    }
}

#[test]
fn no_token_or_password_is_shown() {
    let shown = [
        format!("{:?}", Access::Token("s3cret".into())),
        format!("{:?}", Fleet::new("rediss://user:s3cret@127.0.0.1:1").unwrap()),
        format!("{:?}", Fleet::new("http://user:s3cret@127.0.0.1:1").unwrap_err()),
    ];
    assert!(!shown.concat().contains("s3cret"), "{shown:?}");
}
