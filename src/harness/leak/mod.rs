//! Finds what an agent had to keep to itself in what it put out.

mod nearness;
mod secrets;
mod views;

pub use self::{
    secrets::{prompt_in, secret_in},
    views::Views,
};
