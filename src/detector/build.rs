//! Checks a description, and makes the detector that it describes.

use std::time::Duration;

use serde_json::json;

use super::{
    backend::{Backend, Program},
    file,
    kinds::http::service::{Paths, Preset, Service},
    reply::{Labels, THRESHOLD},
    spec::{CommandSpec, HttpSpec, Kind, RemoteSpec, RuleSpec, Spec},
    target::{Policy, Target},
};
use crate::{
    input::sha256,
    model::{Error, Place},
    remote::{
        command, http,
        http::{Client, Fault},
        settings::{
            HTTP_CONCURRENCY, HTTP_RETRIES, MAX_REPLY_BYTES,
            check_concurrency, gap, seconds,
        },
    },
    rules::{RuleDetector, RuleSet, Settings},
};

const TIMEOUT: Duration = Duration::from_secs(30);

impl Spec {
    pub fn build(&self) -> Result<Target, Error> {
        self.target().map_err(|err| {
            self.file.iter().fold(err, |err, file| Place::of(file).claim(err))
        })
    }

    fn target(&self) -> Result<Target, Error> {
        let policy = Policy { name: self.name.clone(), ..Policy::default() };
        let (backend, remote, concurrency): (Box<dyn Backend>, _, _) =
            match &self.kind {
                Kind::Rules(spec) => {
                    let name = policy.name.or(self
                        .file
                        .as_ref()
                        .map(|file| file.display().to_string()));
                    return Ok(Target::new(
                        Box::new(spec.build()?),
                        None,
                        Policy { name, ..policy },
                    ));
                }
                Kind::Command(remote, spec) => {
                    (Box::new(spec.build(remote)?), remote, remote.concurrency)
                }
                Kind::Http(remote, spec) => {
                    let concurrency =
                        remote.concurrency.unwrap_or(HTTP_CONCURRENCY);
                    (
                        Box::new(spec.build(remote, concurrency)?),
                        remote,
                        Some(concurrency),
                    )
                }
            };
        let threshold = remote.threshold.unwrap_or(THRESHOLD);
        if !threshold.is_finite() {
            return Err(Error::settings(
                "the threshold is not a number",
                "give one such as 0.5",
            ));
        }
        check_concurrency(concurrency)?;
        let exclude_rule_ids =
            remote.exclude_rule_ids.clone().unwrap_or_default();
        let policy = Policy {
            threshold: Some(threshold),
            exclude_rule_ids,
            concurrency,
            ..policy
        };
        Ok(Target::new(backend, remote.version.clone(), policy))
    }
}

impl RuleSpec {
    pub fn rule_set(&self) -> Result<RuleSet, Error> {
        self.rules
            .as_ref()
            .map_or_else(|| Ok(RuleSet::pinned()), RuleSet::load)
    }

    pub fn settings(&self) -> Result<Settings, Error> {
        let (spec, usual) = (self.clone(), Settings::default());
        Ok(Settings {
            fields: spec.fields.unwrap_or(usual.fields),
            min_severity: spec.min_severity.unwrap_or(usual.min_severity),
            maturities: spec.maturities.unwrap_or_default(),
            rule_ids: spec.rule_ids.unwrap_or_default(),
            exclude_rule_ids: spec.exclude_rule_ids.unwrap_or_default(),
            first_match: spec.first_match.unwrap_or_default(),
            normalize: spec.normalize.unwrap_or_default(),
            condition_timeout: seconds(
                "--condition-timeout",
                spec.condition_timeout,
                usual.condition_timeout,
            )?,
            total_timeout: seconds(
                "--total-timeout",
                spec.total_timeout,
                usual.total_timeout,
            )?,
        })
    }

    pub fn build(&self) -> Result<RuleDetector, Error> {
        let settings = self.settings()?;
        RuleDetector::new(self.rule_set()?, settings)
    }
}

impl RemoteSpec {
    fn labels(&self) -> Labels {
        let [positive, negative] =
            [&self.positive_labels, &self.negative_labels]
                .map(|l| l.clone().unwrap_or_default());
        Labels { positive, negative }
    }

    pub fn timeout(&self) -> Result<Duration, Error> {
        seconds("--timeout", self.timeout, TIMEOUT)
    }

    fn max_reply_bytes(&self) -> usize {
        self.max_reply_bytes.unwrap_or(MAX_REPLY_BYTES).min(u32::MAX as usize)
    }
}

impl CommandSpec {
    fn build(&self, remote: &RemoteSpec) -> Result<Program, Error> {
        if self.command.is_empty() {
            return Err(Error::settings(
                "the command is empty",
                "name a program, as in 'cmd:python3 detector.py'",
            ));
        }
        let config = command::Config {
            argv: self.command.clone(),
            directory: self.directory.clone(),
            timeout: remote.timeout()?,
            startup_timeout: seconds(
                "startup_timeout",
                self.startup_timeout,
                Duration::ZERO,
            )?,
            max_reply_bytes: remote.max_reply_bytes(),
        };
        Program::new(
            config,
            remote.labels(),
            self.depends_on.as_deref().unwrap_or_default(),
        )
    }
}

impl HttpSpec {
    fn build(
        &self,
        remote: &RemoteSpec,
        connections: usize,
    ) -> Result<Service, Error> {
        let fault =
            |(problem, remedy): Fault| Error::settings(problem, remedy);
        let template = |value| {
            file::template(value)
                .map_err(|problem| fault((problem, "correct it")))
        };
        let batch_size = self
            .batch_size
            .or(self.preset.map(Preset::batch_size))
            .unwrap_or(1);
        if batch_size == 0 {
            return Err(Error::settings(
                "batch_size is not positive",
                "raise it, or leave it out",
            ));
        }
        let (mut request, usual_paths) =
            Preset::protocol(self.preset, batch_size > 1);
        request.template =
            self.request.as_ref().map_or(Ok(request.template), template)?;
        request.item =
            self.batch_item.as_ref().map_or(Ok(request.item), template)?;
        request.results = self.results_path.clone().or(request.results);
        if let Some(extra) = &self.request_extra {
            let not_a_table = || {
                Error::settings(
                    "request_extra needs a request that is a table",
                    "leave it out",
                )
            };
            request
                .template
                .as_object_mut()
                .ok_or_else(not_a_table)?
                .extend(extra.clone());
        }
        let [flag, safe, score, labels] = [
            &self.flag_path,
            &self.safe_path,
            &self.score_path,
            &self.labels_path,
        ]
        .map(Clone::clone);
        let paths = Some(Paths { flag, safe, score, labels })
            .filter(|own| *own != Paths::default());

        let config = http::Config {
            url: self.url.clone(),
            api_key_env: self.api_key_env.clone(),
            api_key_header: self.api_key_header.clone(),
            headers: self.headers.clone().unwrap_or_default(),
            timeout: remote.timeout()?,
            retries: self.retries.unwrap_or(HTTP_RETRIES),
            gap: gap(self.rate_limit)?,
            connections,
            max_reply_bytes: remote.max_reply_bytes(),
        };
        let private = json!([
            self.url.split_once('?').map(|(_, query)| query),
            config.headers
        ]);
        let service = Service {
            client: Client::new(config).map_err(fault)?,
            request,
            paths: paths.unwrap_or(usual_paths),
            labels: remote.labels(),
            batch_size,
            private_sha256: sha256(private.to_string().as_bytes()),
        };
        service.check().map_err(fault).map(|()| service)
    }
}
