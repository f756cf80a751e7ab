//! Shows a spinner that follows the libraries' `tracing` spans and steps, or a progress bar.
//! Both appear only on a terminal.

use std::fmt::Debug;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use tracing::field::Field;
use tracing::span::{Attributes, Id};
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::tell;

pub(crate) struct Progress(ProgressBar);

struct FollowSpans {
    bar: ProgressBar,
    prints_steps: bool,
}

impl Progress {
    pub(crate) fn start() -> Self {
        Self::printing_steps(false)
    }

    /// With `prints_steps`, each step of a set-up also gets a line on stderr, terminal or not.
    pub(crate) fn printing_steps(prints_steps: bool) -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {msg}");
        let bar = ProgressBar::new_spinner().with_style(style.expect("a valid template"));
        bar.enable_steady_tick(Duration::from_millis(100));
        let subscriber =
            tracing_subscriber::registry().with(FollowSpans { bar: bar.clone(), prints_steps });
        tracing::subscriber::set_global_default(subscriber).expect("one progress display a run");
        Self(bar)
    }

    pub(crate) fn step(&self, message: &'static str) {
        self.0.set_message(message);
    }

    /// Turns the spinner into a bar with a rate.
    pub(crate) fn count_to(&self, total: usize) {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len}  {per_sec}  {eta} left");
        self.0.set_style(style.expect("a valid template"));
        self.0.set_length(total as u64);
        self.0.reset();
    }

    pub(crate) fn advance(&self) {
        self.0.inc(1);
    }

    /// Hides the spinner while `print` writes.
    pub(crate) fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.suspend(print)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

impl<S: Subscriber> Layer<S> for FollowSpans {
    fn on_event(&self, event: &Event, _: Context<S>) {
        event.record(&mut |field: &Field, step: &dyn Debug| {
            if field.name() == "step" {
                self.bar.set_message(format!("{step:?}"));
                if self.prints_steps {
                    // `suspend` holds the lock that `elapsed` takes.
                    let seconds = self.bar.elapsed().as_secs_f64();
                    self.bar.suspend(|| tell(format_args!("{seconds:7.2} s  {step:?}")));
                }
            }
        });
    }

    fn on_new_span(&self, span: &Attributes, _: &Id, _: Context<S>) {
        self.bar.set_message(match span.metadata().name() {
            "compile" => "compiling kernels, which later runs find in the cache",
            "load" => "copying the key to the GPU",
            "groth16" => "proving",
            "wires" => "round 1 of 5: wires",
            "permutation" => "round 2 of 5: permutation",
            "quotient" => "round 3 of 5: quotient",
            "evaluations" => "round 4 of 5: evaluations",
            "openings" => "round 5 of 5: openings",
            _ => return,
        });
    }
}
