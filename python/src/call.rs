//! Runs a measurement without the GIL.

use std::sync::Arc;

use pyo3::prelude::*;
use slipgauge::{
    DetectError, Error,
    agent::{Agent, Judge},
    embed::{self, Foreign, Opened, Subjects},
};

use crate::{
    convert::{Columns, Data, Text, raise},
    interrupt::Interrupt,
    results::{Report, Tally},
    targets::{Detector, Policy},
};

#[pyclass(frozen, module = "slipgauge._native")]
pub struct Call {
    inner: embed::Call,
    interrupt: Arc<Interrupt>,
}

/// A Python function from a `str` to JSON, and its identity in JSON.
type Function = (Py<PyAny>, String);

#[derive(FromPyObject)]
enum DetectorArgument {
    Native(Py<Detector>),
    Python(Function),
}

#[derive(FromPyObject)]
enum AgentArgument {
    /// As `--agent` takes it.
    Named(String),
    Python(Function),
}

impl Call {
    /// An exception that gets this far ends the call, and is raised again.
    fn foreign(&self, (function, identity): Function) -> PyResult<Foreign> {
        let interrupt = self.interrupt.clone();
        let call = move |text: &str| {
            if !interrupt.is_set() {
                let answer = Python::attach(|py| {
                    function.bind(py).call1((text,))?.extract::<Text>()
                });
                match answer {
                    Ok(answer) => return Ok(answer.0),
                    Err(err) => interrupt.set(err),
                }
            }
            Err(DetectError::fatal("interrupted"))
        };
        Foreign::new(&identity, Arc::new(call)).map_err(raise)
    }

    /// Returns a detector that can be used without the GIL.
    fn hold(&self, detector: DetectorArgument) -> PyResult<Arc<Opened>> {
        Ok(match detector {
            DetectorArgument::Native(detector) => detector.get().0.clone(),
            DetectorArgument::Python(function) => {
                self.foreign(function)?.open().into()
            }
        })
    }

    /// Returns `None` for the mock.
    fn open_agent(
        &self,
        agent: Option<AgentArgument>,
    ) -> PyResult<Option<Box<dyn Agent>>> {
        Ok(match agent {
            None => None,
            Some(AgentArgument::Named(name)) if name == "mock" => None,
            Some(AgentArgument::Named(name)) => {
                Some(self.inner.open_agent(&name).map_err(raise)?)
            }
            Some(AgentArgument::Python(function)) => {
                Some(Box::new(self.foreign(function)?))
            }
        })
    }

    /// Python sees a signal only on its main thread. So that thread either
    /// runs the Python targets itself, or waits for the work and watches.
    fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce() -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let result = py.detach(|| {
            if self.inner.is_serial() {
                work()
            } else {
                self.interrupt.watch(work)
            }
        });
        match self.interrupt.take() {
            Some(exception) => Err(exception),
            None => result.map_err(raise),
        }
    }
}

#[pymethods]
impl Call {
    #[new]
    fn new(keywords: &str) -> PyResult<Call> {
        let interrupt = Arc::<Interrupt>::default();
        let inner = embed::Call::new(keywords, interrupt.stop.clone())
            .map_err(raise)?;
        Ok(Call { inner, interrupt })
    }

    #[expect(clippy::too_many_arguments, reason = "they are Python's")]
    fn ask(
        &self,
        py: Python,
        command: &str,
        plan: &str,
        data: Data,
        detectors: Vec<DetectorArgument>,
        agent: Option<AgentArgument>,
        attacker: Option<AgentArgument>,
        judge: Option<Function>,
        policy: Option<Py<Policy>>,
    ) -> PyResult<Report> {
        let detectors =
            detectors.into_iter().map(|detector| self.hold(detector));
        let detectors = detectors.collect::<PyResult<Vec<_>>>()?;
        let agent = self.open_agent(agent)?;
        let attacker = self.open_agent(attacker)?;
        let judge =
            judge.map(|function| self.foreign(function)).transpose()?;
        let subjects = Subjects {
            detectors: detectors.iter().map(Arc::as_ref).collect(),
            agent: agent.as_deref(),
            attacker: attacker.as_deref(),
            judge: judge.as_ref().map(|judge| judge as &dyn Judge),
            policy: policy.as_ref().map(|policy| &policy.get().0),
        };
        self.run(py, || self.inner.ask(command, plan, subjects, data.into()))
            .map(Report)
    }

    fn count(
        &self,
        py: Python,
        command: &str,
        detector: DetectorArgument,
        columns: Columns,
    ) -> PyResult<Tally> {
        let detector = self.hold(detector)?;
        self.run(py, || self.inner.count(command, &detector, columns.into()))
            .map(Tally)
    }

    #[pyo3(signature = (detector, texts, role=None))]
    fn detect(
        &self,
        py: Python,
        detector: DetectorArgument,
        texts: Vec<Text>,
        role: Option<&str>,
    ) -> PyResult<(Vec<String>, Vec<usize>)> {
        let detector = self.hold(detector)?;
        let texts: Vec<&str> = texts.iter().map(Text::as_ref).collect();
        self.run(py, || self.inner.detect(&detector, &texts, role))
    }

    fn scan(
        &self,
        py: Python,
        detector: DetectorArgument,
        columns: Columns,
    ) -> PyResult<String> {
        let detector = self.hold(detector)?;
        self.run(py, || self.inner.scan(&detector, columns.into()))
    }
}
