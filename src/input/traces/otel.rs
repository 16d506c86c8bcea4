//! OpenTelemetry's spans, as OTLP, the SDKs' consoles, Jaeger, Tempo, Zipkin,
//! Phoenix and flat tables have them.

use serde_json::{Map, Value};

use super::span::{
    Kind, Span, decoded, id_at, take, take_list, text_at, time_at,
};
use crate::input::chat::{first, id_in};

pub const MARKS: [&str; 6] = [
    "raceId\"",
    "\"traceID\"",
    "trace_id\"",
    "\"resourceSpans\"",
    "\"resourceLogs\"",
    "\"resource_metrics\"",
];
/// Lists that only OTLP has. A record of a log may have a span's attributes.
const OTLP_LISTS: [&str; 12] = [
    "resourceSpans",
    "resource_spans",
    "scopeSpans",
    "scope_spans",
    "instrumentationLibrarySpans",
    "resourceLogs",
    "scopeLogs",
    "logRecords",
    // These hold no spans, and share a file with them.
    "resourceMetrics",
    "resource_metrics",
    "scopeMetrics",
    "scope_metrics",
];
/// Where other tools keep spans, or lists of them.
const WRAPPERS: [&str; 6] =
    ["spans", "batches", "data", "trace", "traces", "result"];
const TRACE: [&str; 5] =
    ["traceId", "traceID", "trace_id", "TraceId", "context.trace_id"];
const SPAN: [&str; 6] =
    ["spanId", "spanID", "span_id", "SpanId", "context.span_id", "id"];
const PARENT: [&str; 5] = [
    "parentSpanId",
    "parent_span_id",
    "ParentSpanId",
    "parent_id",
    "parentId",
];
const START: [&str; 8] = [
    "startTimeUnixNano",
    "start_time_unix_nano",
    "start_time",
    "startTime",
    "timeUnixNano",
    "observedTimeUnixNano",
    "timestamp",
    "Timestamp",
];
const END: [&str; 4] =
    ["endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime"];
const DROPPED: [&str; 6] = [
    "droppedAttributesCount",
    "dropped_attributes_count",
    "otel.dropped_attributes_count",
    "droppedEventsCount",
    "dropped_events_count",
    "otel.dropped_events_count",
];
const ATTRIBUTES: [&str; 3] = ["attributes", "SpanAttributes", "tags"];

pub fn holds(row: &Value) -> bool {
    match row {
        Value::Array(list) => list.first().is_some_and(holds),
        _ => {
            is_span(row)
                || first(row, &OTLP_LISTS).is_some()
                || WRAPPERS.iter().filter_map(|key| row.get(key)).any(holds)
        }
    }
}

/// An application's own log may have the ids of a span too.
fn is_span(row: &Value) -> bool {
    let has = |keys: &[&str]| first(row, keys).is_some();
    let mut columns = row.as_object().into_iter().flat_map(Map::keys);
    (has(&TRACE) || first(context(row), &TRACE).is_some())
        && (has(&["operationName", "startTimeUnixNano"])
            || has(&ATTRIBUTES[..2])
            || has(&["name"]) && has(&["tags", "start_time", "startTime"])
            || columns.any(|column| column.starts_with("attributes.")))
}

fn context(span: &Value) -> &Value {
    first(span, &["context", "spanContext"]).unwrap_or(&Value::Null)
}

pub fn open(mut row: Value, spans: &mut Vec<Span>) {
    match row {
        Value::Array(list) => {
            list.into_iter().for_each(|inner| open(inner, spans))
        }
        _ if (is_span(&row) || first(&row, &ATTRIBUTES[..2]).is_some())
            && !row["spans"].is_array() =>
        {
            spans.push(span(row))
        }
        _ => {
            for key in OTLP_LISTS.iter().chain(&WRAPPERS) {
                if let Some(inner) = row.get_mut(key) {
                    open(inner.take(), spans);
                }
            }
        }
    }
}

fn span(mut row: Value) -> Span {
    let id = |keys| id_at(context(&row), keys).or_else(|| id_at(&row, keys));
    let parents =
        [&row["parent"], &row["parentSpanContext"], &row["references"][0]];
    let parent = id_at(&row, &PARENT)
        .or_else(|| parents.iter().find_map(|it| id_at(it, &SPAN)));
    let start = time_at(&row, &START);
    // Jaeger and Zipkin have that in microseconds.
    let duration = row["duration"].as_u64().unwrap_or(0).saturating_mul(1000);
    let mut span = Span {
        trace: id(&TRACE),
        id: id(&SPAN),
        is_root: parent.is_none(),
        parent,
        start,
        end: match time_at(&row, &END) {
            0 => start.saturating_add(duration),
            end => end,
        },
        kind: row["span_kind"].as_str().and_then(Kind::named),
        error: text_at(&row["status"], &["message", "description"])
            .or_else(|| text_at(&row, &["status_message"])),
        ..Span::default()
    };
    let mut attributes = members(take(&mut row, &ATTRIBUTES));
    for mut event in take_list(&mut row, &["events", "span_events", "logs"]) {
        let mut own =
            members(take(&mut event, &["attributes", "fields", "body"]));
        let name = take(&mut event, &["name", "event_name"]);
        let name = own.remove("event").unwrap_or(name);
        own.entry("event.name").or_insert(name);
        span.events.push(own.into());
    }
    span.has_dropped_some = DROPPED.iter().any(|&key| {
        let count = row.get(key).or(attributes.get(key)).and_then(id_in);
        count.is_some_and(|count| count != "0")
    });
    if let Value::Object(columns) = row {
        attributes.extend(columns.into_iter().filter_map(|(column, cell)| {
            Some((column.strip_prefix("attributes.")?.to_owned(), cell))
        }));
    }
    Span { attributes: attributes.into(), ..span }
}

/// Reads attributes from an object, a string of one, or a list of pairs.
fn members(attributes: Value) -> Map<String, Value> {
    match attributes {
        Value::Object(members) => members,
        Value::Array(pairs) => {
            let member = |mut pair: Value| {
                let key = pair["key"].as_str()?.to_owned();
                Some((key, untagged(take(&mut pair, &["value"]))))
            };
            pairs.into_iter().filter_map(member).collect()
        }
        written => match decoded(&written).into_owned() {
            inner if inner.is_object() || inner.is_array() => members(inner),
            _ => Map::new(),
        },
    }
}

/// OTLP wraps each value in an object whose one key says its type.
fn untagged(value: Value) -> Value {
    let Value::Object(tagged) = value else { return value };
    let Some((tag, mut inner)) = tagged.into_iter().next() else {
        return Value::Null;
    };
    match &*tag {
        "arrayValue" | "array_value" => {
            let list = take_list(&mut inner, &["values"]);
            list.into_iter().map(untagged).collect()
        }
        "kvlistValue" | "kvlist_value" => {
            members(take(&mut inner, &["values"])).into()
        }
        _ => inner,
    }
}
