//! The `slipgauge` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(slipgauge::cli::run(std::env::args_os()))
}
