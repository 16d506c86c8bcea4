//! Detectors and policies that live in Rust.

use std::{path::PathBuf, sync::Arc};

use pyo3::prelude::*;
use slipgauge::{Error, allowlist, embed};

use crate::convert::{Text, raise};

#[pyclass(frozen, module = "slipgauge._native")]
pub struct Detector(pub Arc<embed::Opened>);

impl Detector {
    fn of(opened: Result<embed::Opened, Error>) -> PyResult<Detector> {
        Ok(Detector(Arc::new(opened.map_err(raise)?)))
    }
}

#[pymethods]
impl Detector {
    #[staticmethod]
    fn named(py: Python, name: &str) -> PyResult<Detector> {
        Detector::of(py.detach(|| embed::Opened::named(name)))
    }

    #[staticmethod]
    fn described(py: Python, keys: &str) -> PyResult<Detector> {
        Detector::of(py.detach(|| embed::Opened::described(keys)))
    }

    #[staticmethod]
    fn rules(py: Python, settings: &str) -> PyResult<Detector> {
        Detector::of(py.detach(|| embed::Opened::rules(settings)))
    }

    fn identity(&self) -> String {
        serde_json::json!(self.0.identity()).to_string()
    }

    #[pyo3(signature = (text, role=None))]
    fn detect(
        &self,
        py: Python,
        text: Text,
        role: Option<&str>,
    ) -> PyResult<String> {
        py.detach(|| embed::verdict_json(&self.0.detect(&text.0, role)?))
            .map_err(raise)
    }

    fn close(&self, py: Python) -> PyResult<()> {
        py.detach(|| self.0.close()).map_err(raise)
    }
}

#[pyclass(frozen, module = "slipgauge._native")]
pub struct Policy(pub allowlist::Policy);

#[pymethods]
impl Policy {
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Policy> {
        allowlist::Policy::load(path).map(Policy).map_err(raise)
    }

    #[staticmethod]
    fn parse(text: &str) -> PyResult<Policy> {
        text.parse().map(Policy).map_err(raise)
    }

    fn check(&self, call: Text) -> Option<String> {
        self.0.check(&call.0).err().map(|reason| reason.to_string())
    }
}
