//! The module `slipgauge._native`. `slipgauge/_native.pyi` describes it.

mod call;
mod convert;
mod interrupt;
mod results;
mod targets;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;
    use slipgauge::embed;

    use crate::convert::{Text, raise};
    #[pymodule_export]
    use crate::{
        call::Call,
        results::{Report, Tally},
        targets::{Detector, Policy},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| slipgauge::cli::run(arguments))
    }

    #[pyfunction]
    fn input_keys() -> Vec<String> {
        embed::input_keys()
    }

    #[pyfunction]
    fn pin() -> String {
        embed::Opened::pin()
    }

    #[pyfunction]
    fn simulate(task: &str, tool: Text, arguments: &str) -> PyResult<String> {
        embed::simulate(task, &tool.0, arguments).map_err(raise)
    }
}
