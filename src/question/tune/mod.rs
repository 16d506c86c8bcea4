//! Which rules should be switched off to meet a false-positive budget?
//!
//! Rules are removed greedily. Since they are chosen on the corpus, the rates
//! on that corpus flatter the choice, and a list that just meets the budget
//! there will miss it on new text. So the list goes on until cross-validation
//! expects it to meet the budget. The held-out rates repeat that whole
//! procedure without each fold, and judge it on that fold.

pub(crate) mod page;
pub(crate) mod tally;
