//! The generated OpenAPI document.

use serde_json::Value;

use crate::harness::Site;

fn references(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(fields) => {
            let own = fields.get("$ref").and_then(Value::as_str);
            own.into_iter().chain(fields.values().flat_map(references)).collect()
        }
        Value::Array(items) => items.iter().flat_map(references).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn each_route_is_described_with_the_status_that_it_answers() {
    let server = Site::new(&["f"]).standalone();
    let document = server.get("/openapi.json").expect(200);
    let paths = document["paths"].as_object().unwrap();
    assert_eq!(paths.len(), 9);
    for (path, methods) in paths {
        for (method, operation) in methods.as_object().unwrap() {
            let answer = server.send(
                &method.to_uppercase(),
                &path.replace(['{', '}'], "").replace("name", "f"),
                &[],
            );
            let status = answer.unwrap().status.to_string();
            assert!(
                operation["responses"][&status].is_object(),
                "{method} {path} answers {status}"
            );
        }
    }
    let references = references(&document);
    assert!(references.contains(&"#/components/schemas/Proved"));
    for reference in references {
        assert!(document.pointer(&reference[1..]).is_some(), "{reference}");
    }
}
