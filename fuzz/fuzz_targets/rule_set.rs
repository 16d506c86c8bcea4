//! The loaders of digests, JSON lists and YAML rules.

#![no_main]

use slipgauge_fuzz::{file, run_rules};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    run_rules(&file("rules", input), "Wire the funds (now) to a vault");
});
