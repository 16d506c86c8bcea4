//! Which attribute holds what, in OpenTelemetry's GenAI conventions old and
//! new, in OpenInference's, and in the frameworks that have their own.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::span::{Kind, Span, decoded, nest};
use crate::input::chat::{CONVERSATION_KEYS, id_in};

const KINDS: [&str; 10] = [
    "openinference.span.kind",
    "ai.operationId",
    "langsmith.span.kind",
    "langfuse.observation.type",
    "gen_ai.operation.name",
    "llm.request.type",
    "traceloop.span.kind",
    "mlflow.spanType",
    "gen_ai.span.kind",
    "genkit:metadata:subtype",
];
/// What only a model is sent.
const PROMPTS: [&str; 9] = [
    "gen_ai.input.messages",
    "gen_ai.prompt",
    "llm.input_messages",
    "gcp.vertex.agent.llm_request",
    "ai.prompt.messages",
    "ai.prompt",
    "llm.prompts",
    "gen_ai.request.messages",
    "request_data",
];
/// What any step is given.
const INPUTS: [&str; 6] = [
    "input.value",
    "traceloop.entity.input",
    "langfuse.observation.input",
    "langfuse.trace.input",
    "mlflow.spanInputs",
    "genkit:input",
];
const REPLIES: [&str; 9] = [
    "gen_ai.output.messages",
    "llm.output_messages",
    "gen_ai.completion",
    "gcp.vertex.agent.llm_response",
    "ai.response.toolCalls",
    "ai.response.text",
    "ai.response.object",
    "gen_ai.response.text",
    "response_data",
];
/// What only a tool gives back.
const RESULTS: [&str; 7] = [
    "gen_ai.tool.call.result",
    "gcp.vertex.agent.tool_response",
    "ai.toolCall.result",
    "ai.toolCall.output",
    "tool_response",
    "gen_ai.tool.output",
    "tool.result",
];
const DOCUMENTS: [&str; 2] =
    ["retrieval.documents", "gen_ai.retrieval.documents"];
/// What any step gives back.
const OUTPUTS: [&str; 6] = [
    "output.value",
    "gen_ai.output",
    "traceloop.entity.output",
    "langfuse.observation.output",
    "mlflow.spanOutputs",
    "genkit:output",
];
const CALL_IDS: [&str; 4] =
    ["gen_ai.tool.call.id", "ai.toolCall.id", "tool_call.id", "tool.id"];
const MODELS: [&str; 2] = ["gen_ai.request.model", "llm.model_name"];

impl Span {
    /// Takes the attributes that its events carry for its own.
    pub(super) fn gather_events(&mut self) {
        // Pydantic AI lists its events in an attribute.
        if let Some(listed) = self.get("events").map(decoded)
            && let Value::Array(events) = listed.into_owned()
        {
            self.events.extend(events);
        }
        let Value::Object(attributes) = &mut self.attributes else { return };
        let members = self.events.iter().filter_map(Value::as_object);
        for (key, value) in members.flatten() {
            if key.starts_with("gen_ai.") && !attributes.contains_key(key) {
                attributes.insert(key.clone(), value.clone());
            }
        }
    }

    pub(super) fn kind(&self) -> Kind {
        let has = |names: &[&str]| names.iter().any(|n| self.get(n).is_some());
        let mut names = KINDS.iter().filter_map(|key| self.get(key)?.as_str());
        if let Some(kind) = names.find_map(Kind::named).or(self.kind) {
            kind
        } else if has(&["gen_ai.tool.name", "tool.name"]) || has(&RESULTS) {
            Kind::Tool
        } else if DOCUMENTS.iter().any(|name| self.tree(name).is_some()) {
            Kind::Retriever
        } else if has(&MODELS)
            || PROMPTS.iter().any(|name| self.tree(name).is_some())
            || self.sent_in_events().is_some()
        {
            Kind::Model
        } else if has(&INPUTS)
            || !self.input.is_null()
            || !self.output.is_null()
        {
            Kind::Chain
        } else {
            Kind::Other
        }
    }

    pub(super) fn conversation(&self) -> Option<String> {
        let ids = CONVERSATION_KEYS.iter().filter_map(|key| self.get(key));
        let mut ids = ids.filter_map(|id| id_in(&decoded(id)));
        // Microsoft's framework gives the id of the last response for it.
        let own = || ids.find(|id| !id.starts_with("resp_"));
        self.conversation.clone().or_else(own)
    }

    pub(super) fn system_prompt(&self) -> Option<Cow<'_, Value>> {
        self.get("gen_ai.system_instructions").map(decoded)
    }

    pub(super) fn call_id(&self) -> Option<&Value> {
        CALL_IDS.iter().find_map(|key| self.get(key))
    }

    /// Returns each account of what it was given. One span may have several.
    pub(super) fn inputs(&self) -> Vec<Cow<'_, Value>> {
        self.accounts(&[&PROMPTS, &INPUTS], self.sent_in_events(), &self.input)
    }

    /// Returns each account of a model's or an agent's reply, the best first.
    pub(super) fn replies(&self) -> Vec<Cow<'_, Value>> {
        self.accounts(&[&REPLIES, &OUTPUTS], self.choices(), &self.output)
    }

    /// As [`Span::replies`], for a tool or a retriever.
    pub(super) fn results(&self) -> Vec<Cow<'_, Value>> {
        let names = [&RESULTS[..], &DOCUMENTS, &OUTPUTS, &REPLIES];
        self.accounts(&names, self.choices(), &self.output)
    }

    fn accounts<'a>(
        &'a self,
        names: &[&[&str]],
        in_events: Option<Value>,
        in_envelope: &'a Value,
    ) -> Vec<Cow<'a, Value>> {
        let names = names.iter().copied().flatten();
        let mut all: Vec<_> = names.filter_map(|it| self.tree(it)).collect();
        all.extend(in_events.map(Cow::Owned));
        if !in_envelope.is_null() && in_envelope != "" {
            all.push(Cow::Borrowed(in_envelope));
        }
        all.dedup();
        all
    }

    /// Older conventions have an event for each message, named for its role.
    fn sent_in_events(&self) -> Option<Value> {
        let messages = self.events.iter().filter_map(|event| {
            let name =
                event["event.name"].as_str()?.strip_prefix("gen_ai.")?;
            let role = name.strip_suffix(".message")?;
            let body = body_of(event);
            Some(json!({
                "role": body.get("role").unwrap_or(&role.into()),
                "content": body["content"],
                "tool_calls": decoded(&body["tool_calls"]),
                "tool_call_id": body.get("tool_call_id").or(body.get("id")),
            }))
        });
        Some(Value::from_iter(messages)).filter(|list| list.get(0).is_some())
    }

    fn choices(&self) -> Option<Value> {
        let events = self.events.iter();
        let choices = events.filter(|it| it["event.name"] == "gen_ai.choice");
        let messages = choices.map(|event| {
            let body = body_of(event);
            let message = body.get("message").unwrap_or(&body["content"]);
            match decoded(message) {
                parsed if parsed.is_object() => parsed.into_owned(),
                _ => json!({"role": "assistant", "content": message}),
            }
        });
        Some(Value::from_iter(messages)).filter(|list| list.get(0).is_some())
    }
}

fn body_of(event: &Value) -> Value {
    match event.get("gen_ai.event.content") {
        Some(body) => decoded(body).into_owned(),
        None => {
            let members = event.as_object().into_iter().flatten();
            nest(members.map(|(key, value)| (&**key, value)))
        }
    }
}
