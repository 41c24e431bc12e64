//! Runs cases through the oracle, the engines and the judge, and makes rows of them.

mod asking;
mod evidence;
mod executor;
mod kept;
mod laws;
mod rows;
mod runner;
mod support;
mod trial;
mod validate;

pub use executor::{Batch, Executor};
pub use kept::with_circumstances;
pub use rows::harness_identity;
pub use runner::{Runner, Slot};
pub use trial::{Fixture, Judged, Trial};
pub use validate::Validator;
