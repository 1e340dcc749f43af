package config

import (
	"fmt"
	"iter"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	redacted = "[redacted]"
	// A shorter secret, as test servers take, could be an ordinary word.
	distinctSecret = 8
	// A shorter key is a placeholder for a local server, such as "not-needed".
	distinctKey = 16
)

// Telegram's secrets have about 35 characters.
var (
	wholeToken  = regexp.MustCompile(`^\d+:[\w-]+$`)
	tokenInText = regexp.MustCompile(`(\d+)(?::|%3[Aa])([\w-]{30,})`)
	// A token that was pasted twice runs into itself.
	pastedAgain = regexp.MustCompile(`^(?::[\w-]{30,})*`)
)

// BotID is the bot's user id, which starts its token, or 0 with no token.
func (c *Config) BotID() int64 {
	text, _, _ := strings.Cut(c.Token, ":")
	id, _ := strconv.ParseInt(text, 10, 64)
	return id
}

// ExtractToken finds the token in pasted text, such as BotFather's whole message. Its errors never repeat the text.
func ExtractToken(pasted string) (string, error) {
	if alone := strings.TrimFunc(pasted, padding); wellFormed(alone) {
		return alone, nil
	}
	token := ""
	for start, end := range tokenSpans(pasted) {
		found := pasted[start:end]
		if half := found[:len(found)/2]; found == half+half {
			found = half // A hidden prompt invites pasting twice.
		}
		if !wellFormed(found) {
			continue
		}
		if token != "" && token != found {
			return "", fmt.Errorf("%w: that text holds more than one bot token; paste only the one to use", ErrInvalid)
		}
		token = found
	}
	if token == "" {
		return "", fmt.Errorf("%w: that text holds no bot token (digits, a colon, then about 35 characters); "+
			"copy it again from @BotFather", ErrInvalid)
	}
	return token, nil
}

// AgentCredentials names the variables that log Claude Code in.
func AgentCredentials() []string {
	return []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"}
}

// findSecrets collects the bridge's keys and the agent's credentials, longest first, since one may hold another.
func (c *Config) findSecrets() (secrets []string) {
	add := func(name, value string) {
		if len(value) >= distinctKey && (secretName(name) || slices.Contains(AgentCredentials(), name)) {
			secrets = append(secrets, value)
		}
	}
	for name, value := range c.file {
		add(name, value)
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		add(name, strings.TrimSpace(value))
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return secrets
}

// Redact removes this bot's token, its secret half, their URL-escaped forms, anything shaped like a bot token, and the
// other keys that the settings and the environment hold for the bridge or its agent.
func (c *Config) Redact(s string) string {
	id, secret, ok := strings.Cut(c.Token, ":")
	if ok && strings.Contains(s, secret) {
		for _, colon := range []string{":", "%3A", "%3a"} {
			s = strings.ReplaceAll(s, id+colon+secret, redacted)
		}
		if len(secret) >= distinctSecret {
			s = strings.ReplaceAll(s, secret, redacted)
		}
	}
	for _, secret := range c.secrets {
		s = strings.ReplaceAll(s, secret, redacted)
	}
	return Redact(s)
}

// Redact removes anything shaped like a bot token.
func Redact(s string) string {
	var out strings.Builder
	done := 0
	for start, end := range tokenSpans(s) {
		out.WriteString(s[done:start])
		out.WriteString(redacted)
		done = end
	}
	return out.String() + s[done:]
}

// tokenSpans yields where each token-shaped run starts and ends.
func tokenSpans(s string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for from := 0; ; {
			m := tokenInText.FindStringSubmatchIndex(s[from:])
			if m == nil {
				return
			}
			start, colon, secret, end := from+m[0], from+m[3], from+m[4], from+m[1]
			if !looksSecret(colon-start, s[secret:end]) {
				from = colon // what was taken for a secret may end in a real token's id
				continue
			}
			if from = end + len(pastedAgain.FindString(s[end:])); !yield(start, from) {
				return
			}
		}
	}
}

// looksSecret spares what agents often print: "sha256:" digests, grep's "12:long_name" and "id:uuid" pairs.
func looksSecret(idSize int, secret string) bool {
	digest := len(secret) != 35 && strings.Trim(secret, "0123456789abcdef-") == ""
	return strings.HasPrefix(secret, "AA") || idSize >= 5 && !digest
}

func wellFormed(token string) bool {
	id, _, _ := strings.Cut(token, ":")
	n, err := strconv.ParseUint(id, 10, 63)
	return err == nil && n > 0 && wholeToken.MatchString(token)
}
