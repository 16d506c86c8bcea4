//! Reports and tallies.

use std::path::PathBuf;

use pyo3::{exceptions::PyValueError, prelude::*};
use slipgauge::embed;

use crate::convert::raise;

#[pyclass(frozen, module = "slipgauge._native")]
pub struct Report(pub embed::Finished);

#[pymethods]
impl Report {
    fn json(&self) -> PyResult<String> {
        self.0.json().map_err(raise)
    }

    fn text(&self) -> PyResult<String> {
        self.0.text().map_err(raise)
    }

    fn rows(&self) -> PyResult<Option<String>> {
        self.0.rows().map_err(raise)
    }

    fn passed(&self) -> bool {
        self.0.passed()
    }

    fn warnings(&self) -> Vec<(String, String)> {
        self.0.warnings()
    }

    fn save(&self, py: Python, paths: Vec<PathBuf>) -> PyResult<()> {
        py.detach(|| self.0.save(&paths)).map_err(raise)
    }
}

/// `None` once a merge or a report has used it up.
#[pyclass(module = "slipgauge._native")]
pub struct Tally(pub Option<embed::Tally>);

fn used_up() -> PyErr {
    PyValueError::new_err("the tally has been used up")
}

impl Tally {
    pub fn take(&mut self) -> PyResult<embed::Tally> {
        self.0.take().ok_or_else(used_up)
    }
}

#[pymethods]
impl Tally {
    #[staticmethod]
    fn loads(py: Python, state: &[u8]) -> PyResult<Tally> {
        let tally = py.detach(|| embed::Tally::from_json(state));
        Ok(Tally(Some(tally.map_err(raise)?)))
    }

    fn dumps(&self) -> PyResult<Vec<u8>> {
        self.0.as_ref().ok_or_else(used_up)?.to_json().map_err(raise)
    }

    fn absorb(&mut self, later: &mut Tally) -> PyResult<()> {
        self.0
            .as_mut()
            .ok_or_else(used_up)?
            .merge(later.take()?)
            .map_err(raise)
    }
}
