//! Flags that set up an agent.

use crate::{harness::AgentSpec, input::flag_values::seconds, model::Error};

pub const ABOUT_AGENT: &str = "mock, the URL of an OpenAI-compatible server, \
                               'cmd:PROGRAM ARGS' (a model), \
                               'adapter:PROGRAM ARGS' (a whole agent), or \
                               FILE.toml";

#[derive(clap::Args, Default, PartialEq)]
pub struct Model {
    /// The model's name, for the server and the report
    #[arg(long, value_name = "NAME", help_heading = "Agent")]
    model: Option<String>,
    /// The environment variable that holds the server's key
    #[arg(long, value_name = "VARIABLE", help_heading = "Agent")]
    api_key_env: Option<String>,
    /// The most calls to the model for one task [default: 6]
    #[arg(long, value_name = "N", help_heading = "Agent")]
    max_steps: Option<u32>,
    /// How long to wait for an answer [default: 120]
    #[arg(
        long,
        value_name = "SECONDS",
        value_parser = seconds,
        help_heading = "Agent"
    )]
    timeout: Option<f64>,
    /// Tasks under way at once [default: --threads for a command, 4 for a
    /// server]
    #[arg(long, value_name = "N", help_heading = "Agent")]
    concurrency: Option<usize>,
}

impl Model {
    /// Describes the agent that `--agent` names, unless that is the mock.
    pub fn spec(
        &self,
        name: Option<&str>,
    ) -> Result<Option<AgentSpec>, Error> {
        let Some(name) = name.filter(|&name| name != "mock") else {
            if *self != Model::default() {
                return Err(Error::settings(
                    "--model and the other agent flags apply only to a real \
                     agent",
                    "leave them out",
                ));
            }
            return Ok(None);
        };
        let mut spec = AgentSpec::parse(name)?;
        spec.model = self.model.clone().or(spec.model);
        spec.api_key_env = self.api_key_env.clone().or(spec.api_key_env);
        spec.max_steps = self.max_steps.or(spec.max_steps);
        spec.timeout = self.timeout.or(spec.timeout);
        spec.concurrency = self.concurrency.or(spec.concurrency);
        Ok(Some(spec))
    }
}
