//! Reports and tallies.

use std::path::PathBuf;

use pyo3::prelude::*;
use slipgauge::embed;

use crate::convert::raise;

#[pyclass(frozen, module = "slipgauge._native")]
pub struct Report(pub slipgauge::report::Report);

#[pymethods]
impl Report {
    fn json(&self) -> PyResult<String> {
        embed::json(&self.0).map_err(raise)
    }

    fn text(&self) -> String {
        self.0.to_string()
    }

    fn rows(&self) -> PyResult<Option<String>> {
        embed::rows(&self.0).map_err(raise)
    }

    fn gates_passed(&self) -> bool {
        self.0.gates().iter().all(|gate| gate.passed)
    }

    fn warnings(&self) -> Vec<(String, String)> {
        embed::warnings(&self.0)
    }

    fn save(&self, py: Python, paths: Vec<PathBuf>) -> PyResult<()> {
        py.detach(|| embed::save(&self.0, &paths)).map_err(raise)
    }
}

#[pyclass(module = "slipgauge._native")]
pub struct Tally(pub embed::Tally);

#[pymethods]
impl Tally {
    #[staticmethod]
    fn loads(py: Python, state: &[u8]) -> PyResult<Tally> {
        py.detach(|| embed::Tally::from_json(state)).map(Tally).map_err(raise)
    }

    fn dumps(&self) -> PyResult<Vec<u8>> {
        self.0.to_json().map_err(raise)
    }

    fn copy(&self) -> PyResult<Tally> {
        self.0.try_clone().map(Tally).map_err(raise)
    }

    fn absorb(&mut self, later: &Tally) -> PyResult<()> {
        self.0.merge(&later.0).map_err(raise)
    }

    fn report(
        &self,
        py: Python,
        plan: &str,
        gate_on: &str,
    ) -> PyResult<Report> {
        py.detach(|| self.0.report(plan, gate_on)).map(Report).map_err(raise)
    }
}
