//! BabyBear and Goldilocks as fields.

use limbwise_runtime::{Headers, source};

use crate::element::{arkworks_arithmetic, headers};
use crate::{BabyBear, Element, Field, Goldilocks};

macro_rules! word_fields {
    ($($field:ident)*) => {$(
        arkworks_arithmetic!($field);

        impl Field for $field {
            const IS_WORD: bool = true;
        }

        impl Element for $field {
            fn headers() -> Headers {
                with_files(headers::<Self>(stringify!($field))).define("LIMBWISE_WORD", 1)
            }
        }
    )*};
}
word_fields!(BabyBear Goldilocks);

fn with_files(headers: Headers) -> Headers {
    headers.include([
        source!("baby_bear.cuh" in "limbwise"),
        source!("derived.cuh" in "limbwise"),
        source!("goldilocks.cuh" in "limbwise"),
        source!("word_field.cuh" in "limbwise"),
    ])
}
