//! Puts each case to an engine: plain merges together, and each checkout by itself.

use mergeproof_core::{Failure, Operation, Task};
use mergeproof_engines::{Attempt, Engine, MergeInput};

/// With a task, it is asked in a checkout.
pub type Question<'a> = (MergeInput<'a>, Option<&'a Task>);

/// An attempt for each question; those that are failures already stay so.
pub fn ask_all(engine: &dyn Engine, questions: Vec<Result<Question, Failure>>) -> Vec<Attempt> {
    let needs_checkout = engine.capabilities().needs_checkout;
    let plain = questions.iter().flatten().filter(|(_, task)| task.is_none() && !needs_checkout);
    let plain = Vec::from_iter(plain.map(|(input, _)| *input));
    let mut merged =
        if plain.is_empty() { Vec::new() } else { engine.merge_all(&plain) }.into_iter();
    let unanswered =
        || Err(Failure::Harness("the engine's adapter gave too few answers".into())).into();
    let attempt = |question: Result<Question, Failure>| match question {
        Ok((input, Some(task))) => Attempt::timed(|trace| engine.perform(&input, task, trace)),
        Ok((input, None)) if needs_checkout => Attempt::timed(|trace| {
            let task =
                Task::new(input.repo.store(), Operation::Merge, [input.ours, input.theirs], None)?;
            engine.perform(&input, &task, trace)
        }),
        Ok(_) => merged.next().unwrap_or_else(unanswered),
        Err(failure) => Err(failure).into(),
    };
    questions.into_iter().map(attempt).collect()
}
