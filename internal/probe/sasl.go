package probe

import (
	"cmp"
	"io"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/xdg-go/scram"
)

// SASLMechanisms are those that the kafka probe speaks. The first is the default.
var SASLMechanisms = []string{"plain", "scram-sha-256", "scram-sha-512"}

// kafkaLogIn does nothing unless the config gave the probe a login.
func kafkaLogIn(conn io.ReadWriter, target Target) error {
	login := target.Login
	if login == nil || !login.Given {
		return nil
	}
	mechanism := strings.ToUpper(cmp.Or(login.SASL, SASLMechanisms[0]))
	offer := &kmsg.SASLHandshakeResponse{Version: 1}
	if err := kafkaCall(conn, &kmsg.SASLHandshakeRequest{Version: offer.Version, Mechanism: mechanism}, offer); err != nil {
		return err
	} else if offer.ErrorCode != 0 {
		return GiveUp("the listener does not take SASL %s, only %.100q; check the probe's sasl and port", mechanism, offer.SupportedMechanisms)
	}
	say := func(words string) (string, error) {
		answer := new(kmsg.SASLAuthenticateResponse)
		err := kafkaCall(conn, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte(words)}, answer)
		if err == nil && answer.ErrorCode != 0 {
			err = target.refused()
		}
		return string(answer.SASLAuthBytes), err
	}
	hash := map[string]scram.HashGeneratorFcn{"SCRAM-SHA-256": scram.SHA256, "SCRAM-SHA-512": scram.SHA512}[mechanism]
	if hash == nil {
		_, err := say("\x00" + login.User + "\x00" + login.Password)
		return err
	}
	client, _ := hash.NewClientUnprepped(login.User, login.Password, "") // it cannot fail
	conversation := client.NewConversation()
	for challenge := ""; ; {
		if tooManyRounds.MatchString(challenge) {
			return GiveUp("the broker asks for a million rounds of SCRAM or more")
		}
		words, err := conversation.Step(challenge)
		if err != nil {
			return GiveUp("the broker's part of SCRAM is wrong, so it does not know the password")
		} else if conversation.Done() {
			return nil
		}
		if challenge, err = say(words); err != nil {
			return err
		}
	}
}
