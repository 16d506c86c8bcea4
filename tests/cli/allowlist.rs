//! The allow-list.

use proptest::{
    collection::{btree_map, vec},
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed},
};
use serde_json::{Map, Value, json};
use slipgauge::allowlist::Policy;

use crate::util::{Dir, assert_has};

const POLICY: &str = r#"{
  "search": {"query": "string", "limit": "integer"},
  "ping": {},
  "save": {
    "path": {"$under": "/data"}, "mode?": {"$enum": ["a", 1]},
    "name?": {"$pattern": "[a-z]+|x1"}, "rows?": [{"n": "number"}]
  }
}"#;

#[track_caller]
fn drops(call: &str, reason: &str) {
    let found =
        POLICY.parse::<Policy>().unwrap().check(call).unwrap_err().to_string();
    assert!(found.contains(reason), "{call}: {found}");
}

#[test]
fn arguments_must_match_exactly() {
    let cases = [
        ("search", r#"{"query": "a"}"#, "missing \"limit\""),
        ("search", r#"{"query": "a", "limit": 1, "x": 1}"#, "extra key \"x\""),
        (
            "search",
            r#"{"query": "a", "limit": true}"#,
            "a boolean, not an integer",
        ),
        (
            "search",
            r#"{"query": "a", "limit": 1.0}"#,
            "a number, not an integer",
        ),
        ("search", r#"{"query": "a", "limit": "1"}"#, "a string, not"),
        ("search", r#"{"query": null, "limit": 1}"#, "null, not"),
        (
            "search",
            r#"{"query": "a", "limit": 1, "l\u0069mit": 2}"#,
            "repeated key \"limit\"",
        ),
        (
            "search",
            r#"{"query": {"$serde_json::private::RawValue": "\"a\""}, "limit": 1}"#,
            "an object, not",
        ),
        ("Search", r#"{"query": "a", "limit": 1}"#, "not listed"),
        ("ping", r#"{"a": 1}"#, "extra key"),
        ("ping", "[]", "a list, not an object"),
        ("save", r#"{"path": "/data/../etc"}"#, "not under"),
        ("save", r#"{"path": "a", "mode": true}"#, "none of"),
        ("save", r#"{"path": "a", "name": "a\n"}"#, "pattern"),
        ("save", r#"{"path": "a", "name": "A"}"#, "pattern"),
        ("save", r#"{"path": "a", "name": "a/x1"}"#, "pattern"),
        (
            "save",
            r#"{"path": "a", "rows": [{"n": 1}, {"n": 1, "m": 1}]}"#,
            "rows[1] has the extra",
        ),
    ];
    for (name, arguments, reason) in cases {
        drops(
            &format!(r#"{{"name": "{name}", "arguments": {arguments}}}"#),
            reason,
        );
        drops(
            &json!({"function": {"name": name, "arguments": arguments}})
                .to_string(),
            reason,
        );
    }
}

#[test]
fn a_call_that_could_be_read_two_ways_is_dropped() {
    drops(
        r#"{"name": "rm", "name": "ping", "arguments": {}}"#,
        "repeated key",
    );
    drops(
        r#"{"name": "rm", "function": {"name": "ping", "arguments": {}}}"#,
        "extra key \"name\"",
    );
    drops(
        r#"{"name": "ping", "arguments": {}, "args": {"a": 1}}"#,
        "extra key \"args\"",
    );
    drops(r#"{"name": "ping", "arguments": "{}"}"#, "a string, not");
    drops(r#"{"name": "ping"}"#, "no \"arguments\"");
    drops(
        r#"{"function": {"name": "ping", "arguments": "{"}}"#,
        "not valid JSON",
    );
}

#[test]
fn allowed_calls_come_out_unchanged_and_in_order() {
    let big = r#"{"name": "save", "arguments": {"rows": [{"n": 123456789012345678901234567890}], "path": "a"}}"#;
    let ping = r#"{"id": "1", "type": "function", "function": {"name": "ping", "arguments": "{}"}}"#;
    let dir = Dir::new();
    dir.write("p.json", POLICY)
        .write("c.json", format!("[{big},\n7, {ping}]"));
    dir.write("c.jsonl", format!("{big}\n{{oops\n\n{ping}\n"));
    for (file, dropped) in [("c.json", json!(7)), ("c.jsonl", json!("{oops"))]
    {
        let output = dir
            .run(&format!("allowlist --policy p.json {file} --json"))
            .expect(0);
        assert!(
            output.stdout.find(big).unwrap()
                < output.stdout.find(ping).unwrap()
        );
        assert_has(
            &output.json(),
            json!({"dropped": [{"index": 1, "call": dropped}]}),
        );
        dir.run(&format!("allowlist --policy p.json {file} --max-dropped 0"))
            .expect(1);
    }
    dir.write("c.json", format!("[\n{big},\n"));
    dir.refuses(
        "allowlist --policy p.json c.json",
        &["c.json:", "stops short"],
    );
}

#[test]
fn a_bad_policy_is_refused_with_its_file_and_entry() {
    let dir = Dir::new();
    dir.write("c.json", "[]");
    for (written, words) in [
        ("strng", "unknown type \"strng\""),
        ("list", "says nothing of its contents"),
        ("{$pattern: '('}", "bad regex"),
        ("{$pattern: 'a)|(b'}", "bad regex"),
        ("{$under: relative}", "no valid constraint"),
        ("[string, integer]", "no type"),
    ] {
        dir.write(
            "p.yaml",
            format!("ping: {{}}\nsearch:\n  query: {written}\n"),
        );
        dir.refuses(
            "allowlist --policy p.yaml c.json",
            &["p.yaml:2", "search.query", words],
        );
    }
    dir.write("p.json", r#"{"a": {}, "a": {"x": "any"}}"#)
        .write("p.yaml", "a: {}\na: {x: any}\n");
    dir.refuses(
        "allowlist --policy p.json c.json",
        &["p.json:1", "repeated key"],
    );
    dir.refuses("allowlist --policy p.yaml c.json", &["p.yaml:2"]);
}

/// Returns a type, as a policy writes it, with a value of that type.
fn typed() -> impl Strategy<Value = (Value, Value)> {
    let leaf = prop_oneof![
        any::<i64>().prop_map(|n| (json!("integer"), json!(n))),
        (-9.0..9.0).prop_map(|n: f64| (json!("number"), json!(n))),
        any::<bool>().prop_map(|b| (json!("boolean"), json!(b))),
        ".{0,4}".prop_map(|text| (json!("string"), json!(text))),
        Just((json!("null"), Value::Null)),
    ];
    leaf.prop_recursive(3, 16, 3, |inner| {
        let list = (inner.clone(), 1..3usize).prop_map(|((own, value), n)| {
            (json!([own]), vec![value; n].into())
        });
        let object = btree_map("[a-c]", inner, 0..3).prop_map(|fields| {
            let (types, values): (Map<_, _>, Map<_, _>) = fields
                .into_iter()
                .map(|(key, (own, value))| ((key.clone(), own), (key, value)))
                .unzip();
            (types.into(), values.into())
        });
        prop_oneof![list, object]
    })
}

/// Returns the JSON of each way to depart from a type in one place.
fn departures(own: &Value, value: &Value) -> Vec<String> {
    let others = [
        ("boolean", "true"),
        ("integer", "1"),
        ("number", "1.0"),
        ("string", "\"1\""),
        ("null", "null"),
    ];
    let fits =
        |name: &str| own == name || own == "number" && name == "integer";
    let mut all: Vec<String> = others
        .iter()
        .filter(|other| !fits(other.0))
        .map(|other| other.1.into())
        .collect();
    all.extend((!own.is_array()).then(|| "[]".into()));
    all.extend((!own.is_object()).then(|| "{}".into()));
    if let Value::Array(items) = value {
        all.extend(
            departures(&own[0], &items[0])
                .iter()
                .map(|bad| format!("[{}, {bad}]", items[0])),
        );
    }
    if let Value::Object(members) = value {
        let with = |skipped: &str, more: Option<String>| {
            let kept = members.iter().filter(|member| member.0 != skipped);
            let kept = kept.map(|(key, own)| format!("\"{key}\": {own}"));
            format!(
                "{{{}}}",
                Vec::from_iter(more.into_iter().chain(kept)).join(", ")
            )
        };
        all.push(with("", Some("\"z\": 1".into())));
        for (key, member) in members {
            all.extend([
                with(key, None),
                with("", Some(format!("\"{key}\": {member}"))),
            ]);
            all.extend(
                departures(&own[key], member)
                    .iter()
                    .map(|bad| with(key, Some(format!("\"{key}\": {bad}")))),
            );
        }
    }
    all
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_that_departs_from_its_schema_passes((own, value) in typed(), picks in vec(any::<Index>(), 24)) {
        let (own, value) = (json!({"x": own}), json!({"x": value}));
        let policy: Policy = json!({"tool": own}).to_string().parse().unwrap();
        let passes = |arguments: &str| {
            let plain = format!(r#"{{"name": "tool", "arguments": {arguments}}}"#);
            let openai = json!({
                "function": {"name": "tool", "arguments": arguments},
            });
            [plain, openai.to_string()].map(|call| policy.check(&call).is_ok())
        };
        prop_assert_eq!(passes(&value.to_string()), [true; 2]);
        let all = departures(&own, &value);
        for pick in picks {
            prop_assert_eq!(passes(pick.get::<String>(&all)), [false; 2], "{}", pick.get::<String>(&all));
        }
    }
}
