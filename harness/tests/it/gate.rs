//! `guard` and `audit`, on small histories.

mod audit;
mod clones;
mod declarations;
mod history;
mod hooks;
mod output;
mod own_work;
mod policy;
mod shapes;
mod variants;
