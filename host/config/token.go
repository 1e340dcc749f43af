package config

import (
	"fmt"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
)

const (
	redacted = "[redacted]"
	// Telegram's secrets have about 35 characters. One far shorter, as test servers take, could be an ordinary word.
	usualSecret    = 30
	distinctSecret = 8
	// A shorter key is a placeholder for a local server, such as "not-needed".
	distinctKey = 16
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
	if done == 0 {
		return s
	}
	return out.String() + s[done:]
}

// tokenSpans yields where each token-shaped run starts and ends. It scans by hand, as every log record and outgoing
// message passes through it and a regexp would be many times slower.
func tokenSpans(s string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i := 0; i < len(s); {
			start := i
			for i < len(s) && isDigit(s[i]) {
				i++
			}
			if i == start {
				i++
				continue
			}
			from := i + colonSize(s[i:])
			if from == i {
				continue
			}
			end := from + secretSize(s[from:])
			if !looksSecret(i-start, s[from:end]) {
				continue
			}
			for end < len(s) && s[end] == ':' && secretSize(s[end+1:]) >= usualSecret {
				end += 1 + secretSize(s[end+1:]) // A token pasted twice runs into itself.
			}
			if !yield(start, end) {
				return
			}
			i = end
		}
	}
}

// looksSecret spares what agents often print: "sha256:" digests, grep's "12:long_name" and "id:uuid" pairs.
func looksSecret(idSize int, secret string) bool {
	if len(secret) < usualSecret {
		return false
	}
	digest := len(secret) != 35 && strings.Trim(secret, "0123456789abcdef-") == ""
	return strings.HasPrefix(secret, "AA") || idSize >= 5 && !digest
}

func wellFormed(token string) bool {
	id, secret, _ := strings.Cut(token, ":")
	n, err := strconv.ParseUint(id, 10, 63)
	return err == nil && n > 0 && secret != "" && secretSize(secret) == len(secret)
}

func colonSize(s string) int {
	switch {
	case strings.HasPrefix(s, ":"):
		return 1
	case strings.HasPrefix(s, "%3A"), strings.HasPrefix(s, "%3a"):
		return 3
	}
	return 0
}

func secretSize(s string) int {
	for i := range len(s) {
		if c := s[i]; !isDigit(c) && c != '_' && c != '-' && (c|0x20 < 'a' || c|0x20 > 'z') {
			return i
		}
	}
	return len(s)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
