package probe

import (
	"cmp"
	"fmt"
)

// Login is an account on a broker.
type Login struct {
	User, Password string
	Database       string // or virtual host; "" for the default
	SASL           string // Kafka's mechanism
	// Given says that the config gave it to the probe, and OfTests that it is in the tests' own URL. A refusal of
	// either is a fault, while any other login is only a guess.
	Given, OfTests bool
}

// refused is what a probe makes of a broker that turns its login down.
func (t Target) refused() error {
	switch {
	case t.hasOwnLogin():
		return refusal("the probe's user and password")
	case t.TLS != nil && t.TLS.Cert != "":
		return refusal("the probe's cert, and give it a user and password if the broker wants those too")
	case t.Login != nil && t.Login.OfTests:
		return refusal("the user and password in the tests' URL")
	}
	return unasked("the broker does not let the probe in", "give the probe a `user` and `password`")
}

// cannotLogIn is what a probe makes of a broker that it has no way to log in to.
func (t Target) cannotLogIn(why string) error {
	if t.hasOwnLogin() {
		return GiveUp("the probe's login cannot be tried: %s", why)
	}
	return unasked("the probe cannot log in", why)
}

func (t Target) hasOwnLogin() bool { return t.Login != nil && t.Login.Given }

// loginOr gives the target's login, or else the one that the broker was started with. The config's own login also
// takes that one's database, unless it names another.
func (t Target) loginOr(made Login) Login {
	if t.Login == nil {
		return made
	}
	login := *t.Login
	if login.Given {
		login.Database = cmp.Or(login.Database, made.Database)
	}
	return login
}

// refusal never quotes the broker, which may repeat what it was sent. It is also a NotServing, since an
// after-start step may be what makes the account.
func refusal(what string) error {
	return Permanent{NotServing{error: fmt.Errorf("the broker refused the credentials: check %s", what), Login: true}}
}
