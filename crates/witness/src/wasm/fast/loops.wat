;; Inside a circuit's loops, the macro exported as "loop f" takes the place of a call to f. These
;; handle short values, such as counters and bits, and call f for all others.

;; Returns whether both operands are short, and `value` fits in a short element too.
(func $stays_short (param $x i32) (param $y i32) (param $value i64) (result i32)
  (i64.eqz (i64.or
    (i64.shr_u (i64.or (i64.load (local.get $x)) (i64.load (local.get $y))) (i64.const 63))
    (i64.xor (local.get $value) (i64.extend32_s (local.get $value))))))

;; Returns whether both operands are short and not negative, and y has none of the bits of `mask`.
(func $are_natural (param $x i32) (param $y i32) (param $mask i64) (result i32)
  (i64.eqz (i64.or
    (i64.and (i64.load (local.get $x)) (i64.const 0x8000000080000000))
    (i64.and (i64.load (local.get $y)) (i64.or (local.get $mask) (i64.const 0x8000000080000000))))))

(func (export "loop Fr_add") (param $result i32) (param $x i32) (param $y i32) (local $value i64)
  (local.set $value (i64.add (call $short (local.get $x)) (call $short (local.get $y))))
  (if (call $stays_short (local.get $x) (local.get $y) (local.get $value))
    (then (call $put_short (local.get $result) (i32.wrap_i64 (local.get $value))))
    (else (call $Fr_add (local.get $result) (local.get $x) (local.get $y)))))

(func (export "loop Fr_sub") (param $result i32) (param $x i32) (param $y i32) (local $value i64)
  (local.set $value (i64.sub (call $short (local.get $x)) (call $short (local.get $y))))
  (if (call $stays_short (local.get $x) (local.get $y) (local.get $value))
    (then (call $put_short (local.get $result) (i32.wrap_i64 (local.get $value))))
    (else (call $Fr_sub (local.get $result) (local.get $x) (local.get $y)))))

(func (export "loop Fr_mul") (param $result i32) (param $x i32) (param $y i32) (local $value i64)
  (local.set $value (i64.mul (call $short (local.get $x)) (call $short (local.get $y))))
  (if (call $stays_short (local.get $x) (local.get $y) (local.get $value))
    (then (call $put_short (local.get $result) (i32.wrap_i64 (local.get $value))))
    (else (call $Fr_mul (local.get $result) (local.get $x) (local.get $y)))))

(func (export "loop Fr_band") (param $result i32) (param $x i32) (param $y i32)
  (if (call $are_natural (local.get $x) (local.get $y) (i64.const 0))
    (then (call $put_short (local.get $result)
      (i32.wrap_i64 (i64.and (i64.load (local.get $x)) (i64.load (local.get $y))))))
    (else (call $Fr_band (local.get $result) (local.get $x) (local.get $y)))))

(func (export "loop Fr_shr") (param $result i32) (param $x i32) (param $y i32)
  (if (call $are_natural (local.get $x) (local.get $y) (i64.const 0xffffffe0))
    (then (call $put_short (local.get $result)
      (i32.shr_u (i32.wrap_i64 (i64.load (local.get $x))) (i32.wrap_i64 (i64.load (local.get $y))))))
    (else (call $Fr_shr (local.get $result) (local.get $x) (local.get $y)))))

(func (export "loop Fr_toInt") (param $x i32) (result i32)
  (if (result i32) (call $is_short (local.get $x))
    (then (i32.wrap_i64 (i64.load (local.get $x))))
    (else (call $Fr_toInt (local.get $x)))))
