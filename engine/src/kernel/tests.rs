//! Each set of instructions that this processor has, against the scalar code.

use proptest::{collection::vec, prelude::*, sample::select};

use super::*;
use crate::{alphabet::EDGE, tests::runner};

const SCALAR: Kernel = Kernel(None);

fn vector_kernels() -> Vec<Kernel> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let lesser = [
        best.as_avx2().map(Level::Avx2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_sse2().map(Level::Sse2),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let lesser = [None];
    let levels = lesser.into_iter().flatten().chain([best]);
    levels.map(|level| Kernel(Some(level))).collect()
}

/// Mostly a few bytes, so that spaces repeat and keys are found.
fn byte() -> impl Strategy<Value = u8> {
    prop_oneof![4 => select(&b"ab \n"[..]), 1 => any::<u8>()]
}

fn padded(bytes: &[u8]) -> Vec<u8> {
    [bytes, &[EDGE; 2 * OVERHANG]].concat()
}

#[test]
fn texts_are_laid_out_alike() {
    let squeezed = |kernel: Kernel, codes: &[u8]| {
        let mut symbols = vec![0; codes.len() + STEP];
        let mut starts = vec![0; codes.len() + STEP];
        let last = codes.len() - 1;
        let len =
            kernel.squeeze(&padded(codes), last, &mut symbols, &mut starts);
        Vec::from_iter(symbols.into_iter().zip(starts).take(len))
    };
    let result = runner().run(&vec(byte(), 1..200), |mut codes| {
        if codes.len() % 8 == 0 {
            codes.extend(0..=u8::MAX);
        }
        for kernel in vector_kernels() {
            prop_assert_eq!(
                squeezed(kernel, &codes),
                squeezed(SCALAR, &codes)
            );
        }
        Ok(())
    });
    result.unwrap();
}

#[test]
fn the_same_places_survive_and_every_key_is_among_them() {
    let keys = vec((0..TIERS.len(), vec(byte(), 8)), 1..20);
    let cases = (keys, vec(byte(), 0..=BLOCK));
    let result = runner().run(&cases, |(keys, text)| {
        let mut marks = Marks::new();
        for (tier, key) in &keys {
            marks.add(TIERS[*tier], key);
        }
        let survivors = |kernel: Kernel| {
            let mut buffers = Buffers::new();
            let mut survivors = kernel
                .survivors(&marks, &padded(&text), text.len(), &mut buffers)
                .to_vec();
            // This keeps the order within each tier.
            survivors.sort_by_key(|survivor| survivor.tier());
            survivors
        };
        let expected = survivors(SCALAR);
        for (tier, key) in &keys {
            let width = TIERS[*tier].width;
            for (place, symbols) in text.windows(width).enumerate() {
                if *symbols == key[..width] {
                    let survivor = Survivor::new(*tier, place);
                    prop_assert!(expected.binary_search(&survivor).is_ok());
                }
            }
        }
        for kernel in vector_kernels() {
            prop_assert_eq!(&survivors(kernel), &expected);
        }
        Ok(())
    });
    result.unwrap();
}

#[test]
fn the_same_places_pass_a_sieve_and_every_literal_is_among_them() {
    let cases = (vec(vec(byte(), 1..12), 1..30), vec(byte(), 80));
    let result = runner().run(&cases, |(literals, text)| {
        let literals: Vec<&[u8]> =
            literals.iter().map(Vec::as_slice).collect();
        let sieve = Sieve::new(&literals);
        let expected = SCALAR.sift(&sieve, &text);
        for place in 0..SIEVE_PLACES {
            if literals.iter().any(|word| text[place..].starts_with(word)) {
                prop_assert_eq!(expected >> place & 1, 1);
            }
        }
        for kernel in vector_kernels() {
            prop_assert_eq!(kernel.sift(&sieve, &text), expected);
        }
        Ok(())
    });
    result.unwrap();
}

#[test]
fn the_same_codes_are_members() {
    let cases = (vec(any::<u8>(), 0..200), any::<[u8; SIEVE_PLACES]>());
    let result = runner().run(&cases, |(members, codes)| {
        let mask = Mask::from_iter(members);
        for kernel in vector_kernels() {
            let expected = SCALAR.members(&mask, &codes);
            prop_assert_eq!(kernel.members(&mask, &codes), expected);
        }
        Ok(())
    });
    result.unwrap();
}

#[test]
fn texts_are_decoded_alike() {
    let edges = ['\0', '\x7F', '\u{80}', '\u{7FF}', '\u{800}', '\u{FFFF}'];
    let c = prop_oneof![
        20 => select(edges.to_vec()),
        40 => proptest::char::range('\0', '\u{FFFF}'),
        1 => Just('😀'),
    ];
    let result = runner().run(&vec(c, 0..100), |chars| {
        let text = String::from_iter(&chars);
        let expected = Vec::from_iter(chars.into_iter().map(u32::from));
        for kernel in vector_kernels().into_iter().chain([SCALAR]) {
            let mut decoded = vec![0; text.len() + STEP];
            let count = kernel.decode(&text, &mut decoded);
            prop_assert_eq!(&decoded[..count], &expected);
        }
        Ok(())
    });
    result.unwrap();
}

#[test]
fn the_same_run_is_found() {
    let runs = vec(prop_oneof![0..10_usize, 0..150_usize], 0..8);
    let result = runner().run(&(runs, 1..140_usize), |(runs, len)| {
        let runs = Vec::from_iter(runs.iter().map(|&len| "a".repeat(len)));
        let codes = runs.join("-");
        let expected = codes.find(&"a".repeat(len));
        for kernel in vector_kernels().into_iter().chain([SCALAR]) {
            let found = kernel.find_run(
                &Mask::of(b'a'),
                len,
                &padded(codes.as_bytes()),
            );
            prop_assert_eq!(found, expected);
        }
        Ok(())
    });
    result.unwrap();
}
