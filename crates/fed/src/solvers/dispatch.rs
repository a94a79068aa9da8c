//! From the list of solvers to the calls of their halves.

/// Makes `Ask`, with a variant for each family, and the two memories, with a field for each.
macro_rules! solvers {
    ($($(#[$stored:meta])? $folder:ident::$Family:ident,)+) => {
        catalogue!(Solver, "solver": $($folder::$Family,)+);

        /// What a request asks for. Its serde form is in the module `stored`.
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(remote = "Self", rename_all = "kebab-case")]
        pub(crate) enum Ask {
            $($Family($folder::Ask),)+
        }

        /// A state for each family. It stays at its default unless that family runs.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub(crate) struct Memory<$($Family,)+> {
            $(#[serde(default)] $(#[$stored])? pub(crate) $folder: $Family,)+
        }
        pub(crate) type ServerMemory<T> = Memory<$(<$folder::$Family as ServerHalf>::State<T>,)+>;
        pub(crate) type ClientMemory<T> = Memory<$(<$folder::Ask as ClientHalf>::State<T>,)+>;

        /// See [`ServerHalf`] for each method.
        impl Solver {
            pub(crate) fn ask<T>(self, memory: &ServerMemory<T>, now: &Conditions) -> Ask {
                match self.kind {
                    $(Kind::$Family(it) => Ask::$Family(it.ask::<T>(&memory.$folder, now)),)+
                }
            }

            pub(crate) fn advance<T: Real>(
                self,
                memory: &mut ServerMemory<T>,
                update: Update<T>,
            ) -> Result<bool, Error> {
                match self.kind {
                    $(Kind::$Family(it) => it.advance(&mut memory.$folder, update),)+
                }
            }

            pub(crate) fn reuse<T>(self, of: &ServerMemory<T>, now: &Conditions) -> Option<Reuse> {
                match self.kind {
                    $(Kind::$Family(it) => it.reuse::<T>(&of.$folder, now),)+
                }
            }

            pub(crate) fn fits<T>(self, saved: &ServerMemory<T>, at: Moment, shape: Shape) -> bool {
                $(let $folder = if let Kind::$Family(it) = self.kind { Some(it) } else { None };)+
                $(ServerHalf::fits::<T>($folder, &saved.$folder, at, shape))&&+
            }
        }

        /// See [`ClientHalf`] for each method.
        impl Ask {
            pub(crate) fn outline(self, header: &Header) -> Outline {
                match self {
                    $(Self::$Family(ask) => ask.outline(header),)+
                }
            }

            pub(crate) fn reply<T: Real>(self, own: &mut ClientMemory<T>, job: Job<T>) -> Computed {
                match self {
                    $(Self::$Family(ask) => ask.reply(&mut own.$folder, job),)+
                }
            }

            pub(crate) fn fits<T>(saved: &ClientMemory<T>, shape: Shape) -> bool {
                $($folder::Ask::fits::<T>(&saved.$folder, shape))&&+
            }
        }
    };
}
pub(super) use solvers;
