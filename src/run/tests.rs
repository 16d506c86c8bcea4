//! The driver by itself, with numbers for items.

use std::{
    collections::HashSet,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use super::{
    window::{WINDOW, WINDOW_BYTES},
    *,
};
use crate::model::{Verdict, lock};

const THREADS: [usize; 3] = [1, 2, 5];

struct Item {
    number: usize,
    bytes: usize,
}

impl Texts for Item {
    fn bare_texts(&self) -> impl Iterator<Item = &str> {
        std::iter::once("text")
    }

    fn bytes(&self) -> usize {
        self.bytes
    }
}

/// Returns items without end.
fn items(bytes: usize) -> impl Iterator<Item = Result<Item, Error>> {
    (0..).map(move |number| Ok(Item { number, bytes }))
}

fn number(item: Item) -> Result<usize, Error> {
    Ok(item.number)
}

fn runner(threads: usize) -> Runner {
    Runner::new().threads(threads)
}

fn failure(what: &str) -> Error {
    Error::settings(what, "try again")
}

/// The deadline only turns a hang into a failure.
fn wait_until(is_so: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_so() {
        assert!(Instant::now() < deadline, "it never came about");
        thread::sleep(Duration::from_millis(1));
    }
}

/// Returns the numbers that reach the sink, and how the run ended.
fn delivered(
    runner: &Runner,
    items: impl Iterator<Item = Result<Item, Error>> + Send,
    work: impl Fn(Item) -> Result<usize, Error> + Sync,
) -> (Vec<usize>, Result<(), String>) {
    let mut numbers = Vec::new();
    let ended = runner.each(None, items, work, |number| {
        numbers.push(number);
        Ok(())
    });
    (numbers, ended.map_err(|err| err.to_string()))
}

/// Notes the size of each batch.
struct Batched {
    size: Option<usize>,
    sizes: Mutex<Vec<usize>>,
}

impl Detector for Batched {
    fn detect(&self, _: &str) -> Answer {
        Ok(Verdict::new(false))
    }

    fn detect_batch(&self, texts: &[&str]) -> Vec<Answer> {
        lock(&self.sizes).push(texts.len());
        texts.iter().map(|text| self.detect(text)).collect()
    }

    fn batch_size(&self) -> Option<usize> {
        self.size
    }
}

#[test]
fn results_keep_their_order_when_the_first_ends_last() {
    let done = AtomicUsize::new(0);
    let (numbers, ended) = delivered(&runner(3), items(1).take(100), |item| {
        wait_until(|| item.number > 0 || done.load(SeqCst) == 99);
        done.fetch_add(1, SeqCst);
        number(item)
    });
    assert_eq!((numbers, ended), (Vec::from_iter(0..100), Ok(())));
}

#[test]
fn batches_end_by_items_by_bytes_or_as_the_detector_asks() {
    for threads in THREADS {
        for (size, bytes, count, expected) in [
            (None, 1, 2 * BATCH_ITEMS + 1, vec![1, BATCH_ITEMS, BATCH_ITEMS]),
            (None, BATCH_BYTES / 2, 5, vec![1, 2, 2]),
            (Some(3), BATCH_BYTES, 8, vec![2, 3, 3]),
            (None, 1, 0, vec![]),
        ] {
            let detector = Batched { size, sizes: Mutex::default() };
            let mut numbers = Vec::new();
            let ended = runner(threads).run(
                &[&detector],
                items(bytes).take(count),
                |item, _| {
                    numbers.push(item.number);
                    Ok(())
                },
            );
            ended.unwrap();
            assert_eq!(numbers, Vec::from_iter(0..count));
            let mut sizes = detector.sizes.into_inner().unwrap();
            sizes.sort_unstable();
            assert_eq!(sizes, expected);
        }
    }
}

#[test]
fn reading_waits_while_the_window_is_full() {
    for (bytes, room) in
        [(1, 2 * WINDOW), (WINDOW_BYTES / 4, 5), (WINDOW_BYTES + 1, 2)]
    {
        let read = AtomicUsize::new(0);
        let counted = items(bytes).take(3 * room).inspect(|_| {
            read.fetch_add(1, SeqCst);
        });
        let (numbers, ended) = delivered(&runner(2), counted, |item| {
            if item.number == 0 {
                wait_until(|| read.load(SeqCst) >= room);
                // The other worker gets its chance to read too far.
                thread::sleep(Duration::from_millis(30));
                assert_eq!(read.load(SeqCst), room);
            }
            number(item)
        });
        assert_eq!((numbers, ended), (Vec::from_iter(0..3 * room), Ok(())));
    }
}

#[test]
fn an_error_of_the_input_comes_after_the_items_before_it() {
    for threads in THREADS {
        let never = std::iter::from_fn(|| panic!("it read on"));
        let broken = items(1).take(40).chain([Err(failure("input"))]);
        assert_eq!(
            delivered(&runner(threads), broken.chain(never), number),
            (Vec::from_iter(0..40), Err("input; try again".to_owned()))
        );
    }
}

#[test]
fn of_several_errors_the_first_in_the_input_is_returned() {
    for threads in THREADS {
        let work = |item: Item| match item.number {
            ..7 => number(item),
            later => Err(failure(&later.to_string())),
        };
        assert_eq!(
            delivered(&runner(threads), items(1), work),
            (Vec::from_iter(0..7), Err("7; try again".to_owned()))
        );
    }
}

#[test]
fn an_error_of_the_sink_is_its_last_call_and_lets_no_work_begin() {
    for threads in THREADS {
        let calls = AtomicUsize::new(0);
        let mut sunk = 0;
        // These fill the window, so any more work would follow the error.
        let heavy = items(WINDOW_BYTES + 1);
        let work = |item| {
            calls.fetch_add(1, SeqCst);
            number(item)
        };
        let ended = runner(threads).each(None, heavy, work, |_| {
            sunk += 1;
            wait_until(|| calls.load(SeqCst) >= threads);
            Err(failure("sink"))
        });
        assert_eq!(ended.unwrap_err().to_string(), "sink; try again");
        assert_eq!((sunk, calls.into_inner()), (1, threads));
    }
}

#[test]
fn a_panic_anywhere_ends_the_run_and_reaches_the_caller() {
    for threads in THREADS {
        for place in ["input", "work", "sink"] {
            let pass = |here: &str, number: usize| {
                assert!(here != place || number != 9, "in the {place}");
            };
            let run = || {
                runner(threads).each(
                    None,
                    items(1).inspect(|item| {
                        pass("input", item.as_ref().unwrap().number)
                    }),
                    |item| number(item).inspect(|&n| pass("work", n)),
                    |number| {
                        pass("sink", number);
                        assert!(number < 9, "a later item got through");
                        Ok(())
                    },
                )
            };
            let cause = catch_unwind(AssertUnwindSafe(run)).unwrap_err();
            assert_eq!(cause.downcast_ref(), Some(&format!("in the {place}")));
        }
    }
}

#[test]
fn a_stop_ends_an_endless_input() {
    for threads in THREADS {
        let stop = Arc::new(AtomicBool::new(false));
        let stopping = items(1).inspect(|item| {
            stop.store(item.as_ref().unwrap().number >= 20, SeqCst)
        });
        assert_eq!(
            delivered(&runner(threads).until(stop.clone()), stopping, number),
            (Vec::from_iter(0..20), Err("interrupted".to_owned()))
        );
    }
}

#[test]
fn as_many_threads_work_as_were_asked_for() {
    for (runner, concurrency, expected) in [
        (runner(1), None, 1),
        (runner(3), None, 3),
        (runner(1), Some(6), 6),
        (runner(4), Some(1), 1),
        (runner(4).serial(), Some(6), 1),
    ] {
        let threads = Mutex::new(HashSet::from([thread::current().id()]));
        let note = || _ = lock(&threads).insert(thread::current().id());
        let begun = AtomicUsize::new(0);
        let work = |item| {
            note();
            begun.fetch_add(1, SeqCst);
            wait_until(|| begun.load(SeqCst) >= expected);
            number(item)
        };
        let input = items(1).take(200).inspect(|_| note());
        let ended = runner.each(concurrency, input, work, |_| {
            note();
            Ok(())
        });
        ended.unwrap();
        assert_eq!(lock(&threads).len(), expected);
    }
}

#[test]
fn one_batch_is_done_on_the_callers_thread() {
    let caller = thread::current().id();
    let (numbers, _) = delivered(&runner(4), items(1).take(1), |item| {
        assert_eq!(thread::current().id(), caller);
        number(item)
    });
    assert_eq!(numbers, [0]);
}

#[test]
fn work_may_hold_a_lock_over_a_run_of_its_own() {
    let alone = Mutex::new(());
    // With a full window, a worker that took on a second item would hang.
    let heavy = items(WINDOW_BYTES + 1).take(20);
    let (sums, ended) = delivered(&runner(3), heavy, |_| {
        let _alone = lock(&alone);
        let (numbers, _) = delivered(&runner(2), items(1).take(10), number);
        Ok(numbers.iter().sum())
    });
    assert_eq!((sums, ended), (vec![45; 20], Ok(())));
}

#[test]
fn work_may_hold_a_lock_while_it_uses_rayon() {
    let alone = Mutex::new(());
    let (sums, ended) = delivered(&runner(3), items(1).take(200), |_| {
        let _alone = lock(&alone);
        Ok((0..100).into_par_iter().sum())
    });
    assert_eq!((sums, ended), (vec![4950; 200], Ok(())));
}

#[test]
fn a_map_keeps_its_order_and_its_limit_on_threads() {
    let work = |number| (number, rayon::current_thread_index());
    for threads in THREADS {
        let done = runner(threads).map(50, work).unwrap();
        for (place, (number, thread)) in done.into_iter().enumerate() {
            assert_eq!(place, number);
            assert_eq!(thread.is_none(), threads == 1);
            assert!(thread < Some(threads));
        }
    }
}
