//! The command protocol in batches: `{"id", "batch": [request, ...]}` is answered by
//! `{"id", "batch": [reply, ...]}`. The id shows at once if a program has lost step.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use serde::Deserialize;
use serde_json::{Value, json};

use super::reply::{Labels, Reply};
use crate::{
    model::Role,
    remote::{
        command::Pool,
        failure::{Failure, FailureKind, check_no_error, snippet},
    },
};

#[derive(Default)]
pub struct Batches {
    /// What every batch also says.
    pub settings: serde_json::Map<String, Value>,
    next_id: AtomicU64,
    has_answered: AtomicBool,
}

impl Batches {
    /// Returns a result for each request. A batch that fails is halved, so that one
    /// bad text costs no other its verdict.
    pub fn ask(
        &self,
        pool: &Pool,
        requests: &[Value],
        labels: &Labels,
    ) -> Vec<Result<Reply, Failure>> {
        match self.call(pool, requests) {
            Ok(replies) => replies
                .iter()
                .zip(requests)
                .map(|(reply, request)| {
                    let role = Role::deserialize(&request["role"]);
                    Reply::parse(reply, labels, role.unwrap_or(Role::User))
                })
                .collect(),
            Err(failure)
                if requests.len() > 1 && self.may_be_one_text(&failure) =>
            {
                let halves = requests.chunks(requests.len().div_ceil(2));
                halves.flat_map(|half| self.ask(pool, half, labels)).collect()
            }
            Err(failure) => vec![Err(failure); requests.len()],
        }
    }

    /// A program that has only ever crashed would crash on each half too.
    fn may_be_one_text(&self, failure: &Failure) -> bool {
        failure.kind <= FailureKind::Rejected
            || failure.kind == FailureKind::Wrong
                && self.has_answered.load(Ordering::Relaxed)
    }

    fn call(
        &self,
        pool: &Pool,
        requests: &[Value],
    ) -> Result<Vec<Value>, Failure> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let mut request = self.settings.clone();
        request.extend([
            ("id".to_owned(), json!(id)),
            ("batch".to_owned(), json!(requests)),
        ]);
        pool.call(&request.into(), |_, mut reply| {
            check_no_error(&reply)?;
            let is_in_step = reply["id"] == id;
            match reply.get_mut("batch") {
                Some(Value::Array(replies))
                    if is_in_step && replies.len() == requests.len() =>
                {
                    self.has_answered.store(true, Ordering::Relaxed);
                    Ok(std::mem::take(replies))
                }
                _ => Err(Failure::wrong(format_args!(
                    "the reply must repeat the \"id\" {id}, with a \"batch\" \
                     of {} replies: {}",
                    requests.len(),
                    snippet(&reply.to_string())
                ))),
            }
        })
    }
}
