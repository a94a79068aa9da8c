//! From the list of solvers to the enums that the server and the client hold.

/// Makes `Kind`, `Ask`, `ServerMemory` and `ClientMemory`, each with one variant for each family.
macro_rules! solvers {
    ($($folder:ident::$Family:ident,)+) => {
        use byzopt::Real;
        use serde::{Deserialize, Serialize};

        use self::client_half::{ClientHalf, Computed, Header, Job, Outline};
        use self::server_half::{Conditions, Reuse, ServerHalf, Update};
        use $crate::{error::Error, stream::Moment, xyz::Shape};

        $crate::catalogue::catalogue!("solver": $($folder::$Family,)+);

        /// What a request asks for. Its serde form is in the module `stored`.
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(remote = "Self", rename_all = "kebab-case")]
        pub(crate) enum Ask {
            $($Family($folder::Ask),)+
        }

        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub(crate) enum ServerMemory<T> {
            $($Family(<$folder::$Family as ServerHalf>::State<T>),)+
        }

        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub(crate) enum ClientMemory<T> {
            $($Family(<$folder::Ask as ClientHalf>::State<T>),)+
        }

        /// See [`ServerHalf`] for each method.
        impl Kind {
            pub(crate) fn first_state<T>(self) -> ServerMemory<T> {
                match self {
                    $(Self::$Family(_) => ServerMemory::$Family(Default::default()),)+
                }
            }

            pub(crate) fn ask<T>(self, state: &ServerMemory<T>, now: &Conditions) -> Ask {
                $(if let (Self::$Family(it), ServerMemory::$Family(own)) = (self, state) {
                    return Ask::$Family(it.ask::<T>(own, now));
                })+
                unreachable!("a server holds the state of its own solver")
            }

            pub(crate) fn advance<T: Real>(
                self,
                state: &mut ServerMemory<T>,
                update: Update<T>,
            ) -> Result<bool, Error> {
                $(if let (Self::$Family(it), ServerMemory::$Family(own)) = (self, &mut *state) {
                    return it.advance(own, update);
                })+
                unreachable!("a server holds the state of its own solver")
            }

            pub(crate) fn reuse<T>(self, of: &ServerMemory<T>, now: &Conditions) -> Option<Reuse> {
                $(if let (Self::$Family(it), ServerMemory::$Family(own)) = (self, of) {
                    return it.reuse::<T>(own, now);
                })+
                None
            }

            /// The state to go on from in place of the `saved` one, or `None` if that does not fit.
            pub(crate) fn resume<T>(
                self,
                saved: ServerMemory<T>,
                moment: Moment,
                shape: Shape,
            ) -> Option<ServerMemory<T>> {
                match (self, &saved) {
                    $((Self::$Family(it), ServerMemory::$Family(own)) => {
                        it.fits::<T>(own, moment, shape).then_some(saved)
                    })+
                    $((_, ServerMemory::$Family(other))
                        if $folder::$Family::is_essential::<T>(other) => None,)+
                    _ => self.resume(self.first_state(), moment, shape),
                }
            }
        }

        /// See [`ClientHalf`] for each method.
        impl Ask {
            pub(crate) fn outline(self, header: &Header) -> Outline {
                match self {
                    $(Self::$Family(ask) => ask.outline(header),)+
                }
            }

            /// Adds a state for this family to `all` if it has none yet.
            pub(crate) fn reply<T: Real>(
                self,
                all: &mut Vec<ClientMemory<T>>,
                job: Job<T>,
            ) -> Computed {
                for one in &mut *all {
                    $(if let (Self::$Family(ask), ClientMemory::$Family(own)) = (self, &mut *one) {
                        return ask.reply(own, job);
                    })+
                }
                all.push(match self {
                    $(Self::$Family(_) => ClientMemory::$Family(Default::default()),)+
                });
                self.reply(all, job)
            }
        }

        impl<T> ClientMemory<T> {
            pub(crate) fn fits(&self, shape: Shape) -> bool {
                match self {
                    $(Self::$Family(own) => $folder::Ask::fits::<T>(own, shape),)+
                }
            }
        }
    };
}
pub(super) use solvers;
