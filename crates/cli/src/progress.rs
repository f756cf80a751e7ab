//! Shows a spinner that follows the libraries' `tracing` spans and steps, or a progress bar.
//! Both appear only on a terminal.

use std::fmt::Debug;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use tracing::field::Field;
use tracing::span::{Attributes, Id};
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::tell;

pub(crate) struct Progress {
    bar: ProgressBar,
    /// Whether dropping this handle clears the bar.
    is_owner: bool,
}

struct FollowSpans {
    bar: ProgressBar,
    prints_steps: bool,
    /// The spans of the kernels that are being compiled, and the number of those that are done.
    compiling: Mutex<(Vec<Id>, usize)>,
}

impl Progress {
    pub(crate) fn start() -> Self {
        Self::printing_steps(false)
    }

    /// With `prints_steps`, each step also gets a line on stderr, terminal or not.
    pub(crate) fn printing_steps(prints_steps: bool) -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {msg}");
        let bar = ProgressBar::new_spinner().with_style(style.expect("a valid template"));
        bar.enable_steady_tick(Duration::from_millis(100));
        let subscriber = tracing_subscriber::registry().with(FollowSpans {
            bar: bar.clone(),
            prints_steps,
            compiling: Mutex::default(),
        });
        tracing::subscriber::set_global_default(subscriber).expect("one progress display a run");
        Self { bar, is_owner: true }
    }

    /// Returns a handle to the same bar, for another thread.
    pub(crate) fn share(&self) -> Self {
        Self { bar: self.bar.clone(), is_owner: false }
    }

    pub(crate) fn step(&self, message: &'static str) {
        tracing::info!(step = %message);
    }

    /// Turns the spinner into a bar with a rate.
    pub(crate) fn count_to(&self, total: usize) {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len}  {per_sec}  {eta} left");
        self.bar.set_style(style.expect("a valid template"));
        self.bar.set_length(total as u64);
        self.bar.reset();
    }

    pub(crate) fn advance(&self) {
        self.bar.inc(1);
    }

    /// Hides the spinner while `print` writes.
    pub(crate) fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_owner {
            self.bar.finish_and_clear();
        }
    }
}

impl FollowSpans {
    fn show(&self, step: String) {
        if self.prints_steps {
            // `suspend` holds the lock that `elapsed` takes.
            let seconds = self.bar.elapsed().as_secs_f64();
            self.bar.suspend(|| tell(format_args!("{seconds:7.3} s  {step}")));
        }
        self.bar.set_message(step);
    }

    fn show_compiling(&self, (running, done): &(Vec<Id>, usize)) {
        let started = running.len() + done;
        self.show(format!("compiling kernels for the cache: {done} of {started} done"));
    }
}

impl<S: Subscriber> Layer<S> for FollowSpans {
    fn on_event(&self, event: &Event, _: Context<S>) {
        event.record(&mut |field: &Field, step: &dyn Debug| {
            if field.name() == "step" {
                self.show(format!("{step:?}"));
            }
        });
    }

    fn on_new_span(&self, span: &Attributes, id: &Id, _: Context<S>) {
        let step = match span.metadata().name() {
            "compile" => {
                let mut compiling = self.compiling.lock();
                compiling.0.push(id.clone());
                return self.show_compiling(&compiling);
            }
            "load" => "copying the key to the GPU",
            "groth16" => "proving",
            "wires" => "round 1 of 5: wires",
            "permutation" => "round 2 of 5: permutation",
            "quotient" => "round 3 of 5: quotient",
            "evaluations" => "round 4 of 5: evaluations",
            "openings" => "round 5 of 5: openings",
            _ => return,
        };
        self.show(step.to_owned());
    }

    fn on_close(&self, id: Id, _: Context<S>) {
        let mut compiling = self.compiling.lock();
        if let Some(index) = compiling.0.iter().position(|running| *running == id) {
            compiling.0.swap_remove(index);
            compiling.1 += 1;
            self.show_compiling(&compiling);
        }
    }
}
