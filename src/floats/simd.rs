//! Compiling a function for every instruction set, and choosing among them at run time.

/// The bytes in a cache line, which is also the width of the widest vector.
pub(crate) const LINE: usize = 64;

/// The size of a vector of this instruction set.
pub(crate) fn vector_bytes(arch: pulp::Arch) -> usize {
    struct Size;
    impl pulp::WithSimd for Size {
        type Output = usize;

        fn with_simd<S: pulp::Simd>(self, _: S) -> usize {
            size_of::<S::f32s>()
        }
    }
    arch.dispatch(Size)
}

/// Hints that the memory at `address` will be read soon. It need not exist. It goes to the
/// second-level cache, or to the first if its use `is_near`.
#[inline(always)]
pub(crate) fn prefetch(address: usize, is_near: bool) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1};
        match is_near {
            true => sse._mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address)),
            false => sse._mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address)),
        }
    }
    let _ = (address, is_near);
}

/// Declares a function whose body is compiled for every instruction set. It gains a first
/// parameter, the [`pulp::Arch`] to run on. The body sees that set as the type `S`, and its
/// `Vectors` under the name given in that parameter's place. References have the lifetime `'a`.
///
/// Whatever the body calls on vectors must be `#[inline(always)]` and not a closure, or it is
/// compiled without the instruction set.
macro_rules! vectorised {
    (
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident<$a:lifetime, $float:ident $(, const $size:ident)?>(
            $vectors:pat_param $(, $argument:ident: $kind:ty)* $(,)?
        ) -> $output:ty $body:block
    ) => {
        $(#[$attribute])*
        #[allow(clippy::needless_lifetimes)]
        $visibility fn $name<$a, $float: $crate::floats::Real $(, const $size: usize)?>(
            arch: pulp::Arch $(, $argument: $kind)*
        ) -> $output {
            struct Arguments<$a, $float: $crate::floats::Real $(, const $size: usize)?> {
                $($argument: $kind,)*
            }

            impl<$a, $float: $crate::floats::Real $(, const $size: usize)?> pulp::WithSimd
                for Arguments<$a, $float $(, $size)?>
            {
                type Output = $output;

                #[inline(always)]
                fn with_simd<S: pulp::Simd>(self, simd: S) -> $output {
                    let Self { $($argument),* } = self;
                    let $vectors = $crate::floats::Vectors::<$float, S>::new(simd);
                    $body
                }
            }

            arch.dispatch(Arguments::<$float $(, $size)?> { $($argument),* })
        }
    };
}
pub(crate) use vectorised;
