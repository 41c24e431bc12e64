//! `guard` and `audit`, on small histories.

mod audit;
mod clones;
mod declarations;
mod history;
mod output;
mod shapes;
mod variants;
