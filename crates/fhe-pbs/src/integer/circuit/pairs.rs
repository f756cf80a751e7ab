//! Bivariate LUTs. Two values are packed into one block, which must have room for all their pairs.

use limbwise_runtime::Result;

use super::{Circuit, Fewest, LookUp, Origin, Results, Value};

impl Circuit {
    /// Applies a function to two values, as [`Self::map`] does to one.
    pub(crate) fn map_pair(
        &mut self,
        a: &Value,
        b: &Value,
        function: impl Fn(i64, i64) -> i64,
    ) -> Result<Value> {
        let (packed, unpack) = self.pack(a, b)?;
        self.map(&packed, |value| {
            let (a, b) = unpack(value);
            function(a, b)
        })
    }

    /// Applies several functions to two values, as [`Self::map_each`] does to one.
    pub(crate) fn map_pair_each(
        &mut self,
        [a, b]: [&Value; 2],
        count: usize,
        function: impl Fn(usize, i64, i64) -> i64,
    ) -> Result<Vec<Value>> {
        let (packed, unpack) = self.pack(a, b)?;
        self.map_each(&packed, count, |which, value| {
            let (a, b) = unpack(value);
            function(which, a, b)
        })
    }

    /// Works as [`Self::map_pair`], but fuses the condition's last PBS into this one if a block has
    /// room for that PBS's input beside the digit. The fusion saves a wave.
    pub(crate) fn map_gated(
        &mut self,
        condition: &Value,
        digit: &Value,
        function: impl Fn(i64, i64) -> i64,
    ) -> Result<Value> {
        if self.fewest == Fewest::Waves
            && condition.depth > digit.depth
            && let Some((input, conditions)) = self.as_function(condition)
            && input.span() * digit.span() <= self.values()
            && input.noise + digit.noise <= self.max_noise
            && let Some(high) = self.amplify(&input, digit.span())?
        {
            return self.map(&high.plus(digit), |value| {
                let (high, low) =
                    ((value - digit.min) / digit.span(), (value - digit.min) % digit.span());
                function(conditions[high as usize], digit.min + low)
            });
        }
        self.map_pair(condition, digit, function)
    }

    /// Returns a value that determines both `a` and `b`, and the function that gives them back.
    fn pack(
        &mut self,
        a: &Value,
        b: &Value,
    ) -> Result<(Value, impl Fn(i64) -> (i64, i64) + use<>)> {
        let noise = |high: &Value, low: &Value| high.noise * low.span() as u64 + low.noise;
        let (ab, ba) = (noise(a, b), noise(b, a));
        let (packed, a_is_high) = match (a.as_constant(), b.as_constant()) {
            (Some(_), _) => (b.clone(), true),
            (_, Some(_)) => (a.clone(), true),
            _ if ab.min(ba) > self.max_noise => {
                // Scaling inside a LUT does not amplify the noise.
                let low = if b.noise < self.max_noise { b.clone() } else { self.refresh(b)? };
                let packed = self.map(a, |a| a * b.span())?.plus(&low);
                // `map` and `refresh` may narrow a range, but unpacking counts from the original
                // minimum.
                (Value { min: a.min * b.span() + b.min, ..packed }, true)
            }
            _ if ab <= ba => (a.times(b.span()).plus(b), true),
            _ => (b.times(a.span()).plus(a), false),
        };
        let (min, [(a_min, a_span), (b_min, b_span)]) =
            (packed.min, [a, b].map(|value| (value.min, value.span())));
        Ok((packed, move |value: i64| match value - min {
            pair if a_is_high => (a_min + pair / b_span, b_min + pair % b_span),
            pair => (a_min + pair % a_span, b_min + pair / a_span),
        }))
    }

    /// Multiplies a sum of PBS outputs by `factor` with no more noise or depth, by repeating each
    /// PBS with a scaled LUT. It returns `None` if a term is an operand's block.
    fn amplify(&mut self, value: &Value, factor: i64) -> Result<Option<Value>> {
        let mut amplified = Value { noise: value.noise, ..value.times(factor) };
        for (term, &(origin, own)) in amplified.terms.iter_mut().zip(&value.terms) {
            let Origin::LookUp { index, sample } = origin else { return Ok(None) };
            let LookUp { input, table } = &self.look_ups[index as usize];
            let entries =
                Results::from_iter(self.tables[*table].iter().map(|entry| entry * factor));
            let index = self.rotate(&input.clone(), &entries)?;
            *term = (Origin::LookUp { index, sample }, own);
        }
        Ok(Some(amplified))
    }
}
