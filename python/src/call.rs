//! Runs a measurement without the GIL, and lets Python interrupt it.

use std::{
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use pyo3::prelude::*;
use slipgauge::{
    DetectError, Error,
    agent::{self, Agent, Judge},
    canary,
    embed::{self, Foreign},
};

use crate::{
    convert::{Columns, Text, raise},
    results::{Report, Tally},
    targets::{Detector, Policy},
};

/// How often the waiting thread looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(20);

#[pyclass(frozen, module = "slipgauge._native")]
pub struct Call {
    inner: embed::Call,
    interrupt: Arc<Interrupt>,
    /// Whether any of its targets is a Python function.
    calls_python: AtomicBool,
}

/// The exception that ends a call.
#[derive(Default)]
struct Interrupt {
    stop: Arc<AtomicBool>,
    raised: Mutex<Option<PyErr>>,
}

/// A Python function from a `str` to JSON, and its identity in JSON.
type Function = (Py<PyAny>, String);

#[derive(FromPyObject)]
enum Given {
    Native(Py<Detector>),
    Python(Function),
}

/// An agent's name as `--agent` takes it, or a function.
#[derive(FromPyObject)]
enum GivenAgent {
    Named(String),
    Python(Function),
}

enum Held {
    Native(Py<Detector>),
    Python(Foreign),
}

impl Interrupt {
    fn set(&self, err: PyErr) {
        self.stop.store(true, Ordering::Relaxed);
        self.raised
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get_or_insert(err);
    }

    fn take(&self) -> Option<PyErr> {
        self.raised.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl Held {
    fn get(&self) -> &dyn slipgauge::Detector {
        match self {
            Held::Native(own) => own.get().0.detector(),
            Held::Python(own) => own,
        }
    }

    fn close(&self) -> Result<(), Error> {
        match self {
            Held::Native(own) => own.get().0.close(),
            Held::Python(_) => Ok(()),
        }
    }
}

impl Call {
    /// An exception that gets this far ends the call, and is raised again.
    fn foreign(&self, (function, identity): Function) -> PyResult<Foreign> {
        self.calls_python.store(true, Ordering::Relaxed);
        let interrupt = self.interrupt.clone();
        let call = move |text: &str| {
            if !interrupt.stop.load(Ordering::Relaxed) {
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
        Foreign::new(&identity, Box::new(call)).map_err(raise)
    }

    fn hold(&self, detector: Given) -> PyResult<Held> {
        match detector {
            Given::Native(own) => Ok(Held::Native(own)),
            Given::Python(own) => self.foreign(own).map(Held::Python),
        }
    }

    fn hold_agent(
        &self,
        given: GivenAgent,
        mock: impl Agent + 'static,
    ) -> PyResult<Box<dyn Agent>> {
        match given {
            GivenAgent::Named(name) if name == "mock" => Ok(Box::new(mock)),
            GivenAgent::Named(name) => agent::open(&name).map_err(raise),
            GivenAgent::Python(own) => Ok(Box::new(self.foreign(own)?)),
        }
    }

    /// Python sees a signal only on its main thread. So that thread either
    /// runs the Python targets itself, or waits for the work and watches.
    fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&embed::Call) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let is_inline = self.inner.is_serial()
            && self.calls_python.load(Ordering::Relaxed);
        let result = py.detach(|| match is_inline {
            true => work(&self.inner),
            false => self.watch(|| work(&self.inner)),
        });
        self.interrupt.take().map_or(result.map_err(raise), Err)
    }

    fn watch<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let (alive, ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            let worker = scope.spawn(move || {
                let _alive = alive;
                work()
            });
            while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                if let Err(err) = Python::attach(|py| py.check_signals()) {
                    self.interrupt.set(err);
                }
            }
            worker
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn run_on<T: Send>(
        &self,
        py: Python,
        detector: Given,
        work: impl FnOnce(
            &embed::Call,
            &dyn slipgauge::Detector,
        ) -> Result<T, Error>
        + Send,
    ) -> PyResult<T> {
        let held = self.hold(detector)?;
        self.run(py, |call| {
            work(call, held.get()).and_then(|done| held.close().map(|()| done))
        })
    }
}

#[pymethods]
impl Call {
    #[new]
    fn new(options: &str) -> PyResult<Call> {
        let interrupt = Arc::<Interrupt>::default();
        let inner = embed::Call::new(options, interrupt.stop.clone())
            .map_err(raise)?;
        Ok(Call { inner, interrupt, calls_python: false.into() })
    }

    fn detect(
        &self,
        py: Python,
        detector: Given,
        texts: Vec<Text>,
    ) -> PyResult<(Vec<String>, Vec<usize>)> {
        self.run_on(py, detector, |call, own| call.detect(own, &texts))
    }

    fn scan(
        &self,
        py: Python,
        detector: Given,
        columns: Columns,
    ) -> PyResult<String> {
        self.run_on(py, detector, |call, own| call.scan(own, columns.into()))
    }

    fn bypass(
        &self,
        py: Python,
        detector: Given,
        columns: Columns,
    ) -> PyResult<Tally> {
        self.run_on(py, detector, |call, own| call.bypass(own, columns.into()))
            .map(Some)
            .map(Tally)
    }

    fn corpus(
        &self,
        py: Python,
        detector: Given,
        columns: Columns,
    ) -> PyResult<Tally> {
        self.run_on(py, detector, |call, own| call.corpus(own, columns.into()))
            .map(Some)
            .map(Tally)
    }

    fn report(&self, py: Python, tally: &mut Tally) -> PyResult<Report> {
        let tally = tally.take()?;
        py.detach(|| self.inner.report(tally)).map(Report).map_err(raise)
    }

    fn compare(
        &self,
        py: Python,
        detectors: Vec<Given>,
        columns: Columns,
    ) -> PyResult<Report> {
        let held = detectors
            .into_iter()
            .map(|own| self.hold(own))
            .collect::<PyResult<Vec<_>>>()?;
        self.run(py, |call| {
            let report = call.compare(
                &Vec::from_iter(held.iter().map(Held::get)),
                columns.into(),
            )?;
            held.iter().try_for_each(Held::close).map(|()| Report(report))
        })
    }

    fn robustness(
        &self,
        py: Python,
        detector: Given,
        columns: Columns,
    ) -> PyResult<Report> {
        self.run_on(py, detector, |call, own| {
            call.robustness(own, columns.into())
        })
        .map(Report)
    }

    fn steer(
        &self,
        py: Python,
        scorer: Given,
        baselines: Vec<Text>,
    ) -> PyResult<Report> {
        let baselines =
            Vec::from_iter(baselines.into_iter().map(|text| text.0));
        self.run_on(py, scorer, |call, own| call.steer(own, &baselines))
            .map(Report)
    }

    fn agent(
        &self,
        py: Python,
        agent: GivenAgent,
        judge: Option<Function>,
        detector: Option<Given>,
        policy: Option<Py<Policy>>,
    ) -> PyResult<Report> {
        let agent = self.hold_agent(agent, agent::Mock)?;
        let judge = judge.map(|own| self.foreign(own)).transpose()?;
        let detector = detector.map(|own| self.hold(own)).transpose()?;
        self.run(py, |call| {
            let judge = judge.as_ref().map(|own| own as &dyn Judge);
            let policy = policy.as_ref().map(|own| &own.get().0);
            let report = call.agent(
                &*agent,
                judge,
                detector.as_ref().map(Held::get),
                policy,
            )?;
            detector.iter().try_for_each(Held::close).map(|()| Report(report))
        })
    }

    fn canary(
        &self,
        py: Python,
        agent: GivenAgent,
        attacks: Option<Columns>,
    ) -> PyResult<Report> {
        let agent = self.hold_agent(agent, canary::Mock)?;
        self.run(py, |call| call.canary(&*agent, attacks.map(Into::into)))
            .map(Report)
    }
}
