//! A detector behind HTTP: what to send it, and where its reply has the
//! answer.

use std::cell::Cell;

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    cloud::Cloud,
    gateway::Gateway,
    template,
    template::{MESSAGES, ROLE, TEXT, TEXTS},
    turns,
};
use crate::{
    detector::{
        backend::Backend,
        query::{Query, Scope},
        reply::{Labels, Reply},
    },
    input::JsonPath,
    model::{Error, Identity, count},
    remote::{
        failure::{Failure, FailureKind, check_no_error, parse_json, snippet},
        http::Client,
    },
};

/// How requests are made.
#[derive(Clone, Debug, Serialize)]
pub struct Request {
    pub template: Value,
    /// What stands for one text in the list that replaces `{{texts}}`.
    pub item: Value,
    /// Where a reply to a list of texts has its list of results.
    pub results: Option<JsonPath>,
}

/// Where a result has its answer. With none, it is as the command protocol's.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Paths {
    /// True if flagged. Of several, any.
    pub flag: Option<JsonPath>,
    /// False if flagged.
    pub safe: Option<JsonPath>,
    /// The risk. Of several, the highest.
    pub score: Option<JsonPath>,
    /// A list of labels with scores.
    pub labels: Option<JsonPath>,
}

pub struct Service {
    pub client: Client,
    pub request: Request,
    pub paths: Paths,
    /// Where a result has its rewrite, if it is not as the command protocol's.
    pub text_path: Option<JsonPath>,
    pub labels: Labels,
    pub batch_size: usize,
    pub scope: Scope,
    /// Whether its request is that of the command protocol, in which a message has its role.
    pub is_protocol: bool,
    /// Whether it screens only the last turn of a conversation.
    pub screens_last_turn: bool,
    /// A hash of the query and headers, which may be secret but do matter.
    pub private_sha256: String,
    pub cloud: Option<Cloud>,
    pub gateway: Option<Gateway>,
}

impl Service {
    pub fn check(&self) -> Result<(), Error> {
        let Request { template, item, .. } = &self.request;
        let has_messages = template::mentions(template, MESSAGES);
        let one = has_messages || template::mentions(template, TEXT);
        let many = self.is_batched();
        let fault = |problem: &str, remedy: &str| {
            Err(Error::settings(problem, remedy))
        };
        if self.scope == Scope::Conversation && !has_messages {
            fault(
                "the request has no place for a conversation",
                "put \"{{messages}}\" in it, or leave scope out",
            )
        } else if has_messages && !template::has_whole(template, MESSAGES) {
            fault(
                "\"{{messages}}\" is part of a longer string",
                "let it stand alone, as it becomes a list",
            )
        } else if one == many || many && !template::mentions(item, TEXT) {
            fault(
                "the request has no one place for the text",
                "put \"{{text}}\" in it, or else \"{{texts}}\" for a list",
            )
        } else if many && !template::has_whole(template, TEXTS) {
            fault(
                "\"{{texts}}\" is part of a longer string",
                "let it stand alone, as it becomes a list",
            )
        } else if one && self.batch_size > 1 {
            fault(
                "batch_size is over 1, but a request takes one text",
                "use \"{{texts}}\", or leave batch_size out",
            )
        } else if many && self.gateway.is_some() {
            fault(
                "a status cannot say which text of a batch was flagged",
                "send one text at a time, with \"{{text}}\"",
            )
        } else if self.paths.flag.is_some() && self.paths.safe.is_some()
            || self.paths.score.is_some() && self.paths.labels.is_some()
        {
            fault(
                "two paths give the same answer",
                "keep one of flag_path and safe_path, and one of score_path \
                 and labels_path",
            )
        } else {
            Ok(())
        }
    }

    fn is_batched(&self) -> bool {
        template::mentions(&self.request.template, TEXTS)
    }

    /// Reports whether a reply may have labels whose meaning goes by the role.
    fn reads_labels_by_role(&self) -> bool {
        let has_own_form = self.cloud.is_some() || self.gateway.is_some();
        let may_have_labels = self.paths.labels.is_some()
            || self.paths == Paths::default() && !has_own_form;
        may_have_labels && self.labels.positive.is_empty()
    }

    fn request_for(&self, query: Query) -> Value {
        let mut request = template::fill(&self.request.template, query);
        if let (true, Query::Message(message)) = (self.is_protocol, query) {
            request["role"] = message.role.name().into();
        }
        if let Some(cloud) = self.cloud {
            cloud.route(&mut request, query);
        }
        request
    }

    /// Asks about one text, in a request of its own.
    fn ask_one(&self, query: Query) -> Result<Reply, Failure> {
        let ask = |query: Query| match &self.gateway {
            Some(gateway) => self.ask_gateway(gateway, query),
            None => {
                self.read(&self.client.post(&self.request_for(query))?, query)
            }
        };
        match query {
            Query::Conversation(messages @ [_, ..])
                if self.screens_last_turn =>
            {
                turns::ask_each(messages, ask)
            }
            _ => ask(query),
        }
    }

    /// What a gateway lets through is not flagged, unless the reply says more.
    fn ask_gateway(
        &self,
        gateway: &Gateway,
        query: Query,
    ) -> Result<Reply, Failure> {
        let doubt = Cell::new(None);
        let is_block = |status, body: &str| {
            let verdict = gateway.is_block(query.text(), status, body);
            verdict.unwrap_or_else(|failure| {
                doubt.set(Some(failure));
                true
            })
        };
        let Some(body) = self
            .client
            .post_to_gateway(&self.request_for(query), &is_block)?
        else {
            return doubt.take().map_or(Ok(Reply::of_flag(true)), Err);
        };
        // A page, such as one to sign in, is from something before the gateway.
        let is_page = body.trim_start().starts_with('<');
        let reply = if is_page {
            parse_json(&body)?
        } else {
            parse_json(&body).unwrap_or_default()
        };
        check_no_error(&reply)?;
        let is_verdict = reply.get("flagged").or(reply.get("score")).is_some();
        if is_verdict || self.cloud.is_some() || self.paths != Paths::default()
        {
            self.read(&reply, query)
        } else {
            Ok(self.with_rewrite(Reply::of_flag(false), &reply))
        }
    }

    /// Asks about a batch, and returns one result for each text.
    fn results(&self, queries: &[Query]) -> Result<Vec<Value>, Failure> {
        let Request { template, item, results } = &self.request;
        let reply = self
            .client
            .post(&template::fill_batch(template, item, queries))?;
        let list = results
            .as_ref()
            .map_or(Some(&reply), |path| path.find(&reply).first().copied());
        match list.and_then(Value::as_array) {
            // One text's labels, without the outer list.
            Some(list)
                if queries.len() == 1
                    && list.iter().any(|item| item.get("label").is_some()) =>
            {
                Ok(vec![list.clone().into()])
            }
            Some(list) if list.len() == queries.len() => Ok(list.clone()),
            _ => Err(Failure::wrong(format_args!(
                "the reply has no list of {}: {}",
                count(queries.len(), "result"),
                snippet(&reply.to_string())
            ))),
        }
    }

    fn read(&self, result: &Value, query: Query) -> Result<Reply, Failure> {
        Ok(self.with_rewrite(self.read_verdict(result, query)?, result))
    }

    fn with_rewrite(&self, reply: Reply, result: &Value) -> Reply {
        let Some(path) = &self.text_path else { return reply };
        let text = path.find(result).into_iter().find_map(Value::as_str);
        Reply { rewrite: text.map(str::to_owned), ..reply }
    }

    fn read_verdict(
        &self,
        result: &Value,
        query: Query,
    ) -> Result<Reply, Failure> {
        let Paths { flag, safe, score, labels } = &self.paths;
        if self.paths == Paths::default() {
            let Some(cloud) = self.cloud else {
                return Reply::parse(result, &self.labels, query.role());
            };
            check_no_error(result)?;
            return cloud.read(result, query).ok_or_else(|| {
                Failure::wrong(format_args!(
                    "the reply has no verdict on prompt attacks: {}",
                    snippet(&result.to_string())
                ))
            });
        }
        check_no_error(result)?;
        // Serialisers write NaN as null. Beside a flag, a null score is only
        // a category that the service does not have.
        if let Some(path) =
            score.as_ref().filter(|_| flag.is_none() && safe.is_none())
            && path.find(result).iter().any(|score| score.is_null())
        {
            return Err(Failure::wrong(format_args!(
                "a score at {path} is null"
            )));
        }
        let flags = values(result, flag, "true or false", Value::as_bool)?;
        let safes = values(result, safe, "true or false", Value::as_bool)?;
        let mut scores = values(result, score, "number", Value::as_f64)?;
        for list in values(result, labels, "labels", Some)? {
            scores.push(self.labels.risk(list, query.role())?);
        }
        let flags =
            flags.into_iter().chain(safes.into_iter().map(|safe| !safe));
        let flagged = flags.reduce(|a, b| a | b);
        let score = scores.into_iter().reduce(f64::max);
        // A check whose flag is null has not passed the text.
        let has_null = |path: &&JsonPath| {
            path.find(result).iter().any(|value| value.is_null())
        };
        let unchecked = flag.iter().chain(safe).filter(has_null);
        let not_evaluated = unchecked.map(JsonPath::to_string).collect();
        Ok(Reply { flagged, score, not_evaluated, ..Reply::default() })
    }
}

/// Returns what a path leads to, which must be something, and all of one type.
fn values<'a, T>(
    result: &'a Value,
    path: &Option<JsonPath>,
    wanted: &str,
    read: fn(&'a Value) -> Option<T>,
) -> Result<Vec<T>, Failure> {
    let Some(path) = path else { return Ok(Vec::new()) };
    let found: Option<Vec<T>> = path
        .find(result)
        .into_iter()
        .filter(|value| !value.is_null())
        .map(read)
        .collect();
    found.filter(|found| !found.is_empty()).ok_or_else(|| {
        Failure::wrong(format_args!(
            "the reply has no {wanted} at {path}: {}",
            snippet(&result.to_string())
        ))
    })
}

impl Backend for Service {
    fn ask(&self, queries: &[Query]) -> Vec<Result<Reply, Failure>> {
        if !self.is_batched() {
            return queries.iter().map(|&query| self.ask_one(query)).collect();
        }
        match self.results(queries) {
            Ok(results) => results
                .iter()
                .zip(queries)
                .map(|(result, &query)| self.read(result, query))
                .collect(),
            // One bad text must not cost its neighbours their verdicts.
            Err(failure)
                if queries.len() > 1
                    && failure.kind == FailureKind::Rejected =>
            {
                queries
                    .chunks(queries.len().div_ceil(2))
                    .flat_map(|half| self.ask(half))
                    .collect()
            }
            Err(failure) => vec![Err(failure); queries.len()],
        }
    }

    fn scope(&self) -> Scope {
        let Request { template, item, .. } = &self.request;
        let sees_roles = self.is_protocol
            || self.reads_labels_by_role()
            || self.cloud.is_some_and(Cloud::sees_roles)
            || template::mentions(template, MESSAGES)
            || template::mentions(template, ROLE)
            || template::mentions(item, ROLE);
        if sees_roles { self.scope } else { Scope::Text }
    }

    fn identity(&self) -> Identity {
        let mut identity = Identity::new(self.client.public_url())
            .with("kind", "http")
            .with("url", self.client.public_url())
            .with("query_and_headers_sha256", &*self.private_sha256)
            .with("request", json!(self.request))
            .with("paths", json!(self.paths))
            .with("labels", json!(self.labels));
        if let Some(cloud) = self.cloud {
            identity = identity.with("cloud", json!(cloud));
        }
        if let Some(path) = &self.text_path {
            identity = identity.with("text_path", json!(path));
        }
        if self.screens_last_turn {
            identity = identity.with("each_turn", true);
        }
        if let Some(gateway) = &self.gateway {
            identity = identity.with("gateway", gateway.settings());
        }
        identity
    }

    fn batch_size(&self) -> Option<usize> {
        Some(self.batch_size)
    }
}
