// Package config says who the bridge serves and where it keeps things. Settings come from the process environment
// and from the .env file in the bridge's home. No error from here ever quotes the file or a value.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// ErrInvalid marks every error that the user fixes by correcting a setting.
var ErrInvalid = errors.New("invalid setting")

const (
	// HostedAPI is Telegram's own server.
	HostedAPI = "https://api.telegram.org"
	tokenKey  = "TELEGRAM_BOT_TOKEN"
	// JoinedKey is the setting that a hub's first connection makes.
	JoinedKey = "BRIDGE_JOINED"
)

// Config is the settings as they were when Load ran.
type Config struct {
	Paths
	Token        string   // TELEGRAM_BOT_TOKEN; empty before setup
	ChatID       int64    // TELEGRAM_CHAT_ID, the owner's chat; 0 before pairing
	OwnerID      int64    // BRIDGE_OWNER_ID, else ChatID when that is a private chat, else 0
	Allowed      []int64  // TELEGRAM_ALLOWED_CHAT_IDS: chats and users besides the owner's
	APIURL       string   // TELEGRAM_API_URL or the hosted API, with no trailing slash
	NotesDir     string   // BRIDGE_NOTES_DIR or Home/notes; absolute
	ProjectRoots []string // BRIDGE_PROJECT_ROOTS; absolute
	Claude       string   // BRIDGE_CLAUDE: an absolute path or a name to find on PATH, by default "claude"
	Codex        string   // BRIDGE_CODEX, likewise
	NoSandbox    bool     // BRIDGE_SANDBOX is off
	SandboxRead  []string // BRIDGE_SANDBOX_READ; absolute
	Joined       bool     // there is no token, and JoinedKey is set: this computer serves a hub
	WebAddr      string   // BRIDGE_WEB_ADDR as given; empty when unset

	file    map[string]string
	secrets []string // besides the token
}

// Load reads the settings. A missing .env or token is no error; a malformed setting is, and wraps ErrInvalid.
func Load() (*Config, error) {
	paths, err := Locate()
	if err != nil {
		return nil, err
	}
	file, err := paths.readValues()
	if err != nil {
		return nil, err
	}
	return paths.configure(file)
}

func (p Paths) configure(file map[string]string) (*Config, error) {
	c := &Config{Paths: p, file: file}
	c.WebAddr, c.secrets = c.Get("BRIDGE_WEB_ADDR"), c.findSecrets()
	if err := errors.Join(c.loadToken(), c.loadOwner(), c.loadAllowed(), c.loadURL(), c.loadPaths()); err != nil {
		return nil, err
	}
	return c, nil
}

// Complete reports whether there is a bot and an owner, here or on a hub.
func (c *Config) Complete() bool { return c.Token != "" && c.OwnerID != 0 || c.Joined }

// Get returns any setting. The process environment wins over .env, unless its variable is empty.
func (c *Config) Get(key string) string {
	return cmp.Or(fromEnvironment(key), c.file[key])
}

// Source says where Get finds key: "environment", ".env", or "" when it is unset.
func (c *Config) Source(key string) string {
	switch {
	case fromEnvironment(key) != "":
		return "environment"
	case c.file[key] != "":
		return ".env"
	}
	return ""
}

// Shadowed reports whether the environment overrides a different value of key in .env.
func (c *Config) Shadowed(key string) bool {
	return c.file[key] != "" && c.file[key] != c.Get(key)
}

// Unsaved lists the bridge's variables to which the environment gives a value that .env does not.
// A service, which starts from another environment, would run without them.
func (c *Config) Unsaved() (keys []string) {
	for _, entry := range os.Environ() {
		key, _, _ := strings.Cut(entry, "=")
		ours := strings.HasPrefix(key, "TELEGRAM_") || strings.HasPrefix(key, "BRIDGE_")
		if ours && key != "BRIDGE_HOME" && key != "BRIDGE_CHILD" && c.Get(key) != c.file[key] {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func fromEnvironment(key string) string {
	return strings.TrimSpace(os.Getenv(key))
}

func (c *Config) invalid(key, cause string) error {
	place := c.Env
	if c.Source(key) == "environment" {
		place = "the environment"
	}
	return fmt.Errorf("%w: %s in %s %s", ErrInvalid, key, place, cause)
}

func (c *Config) loadToken() error {
	c.Token = c.Get(tokenKey)
	c.Joined = c.Token == "" && c.Get(JoinedKey) != ""
	if c.Token != "" && !wellFormed(c.Token) {
		return c.invalid(tokenKey, "is not a bot token (digits, a colon, then the secret); copy it again from @BotFather")
	}
	return nil
}

func (c *Config) loadOwner() (err error) {
	const chatKey, ownerKey = "TELEGRAM_CHAT_ID", "BRIDGE_OWNER_ID"
	if text := c.Get(chatKey); text != "" {
		if c.ChatID, err = strconv.ParseInt(text, 10, 64); err != nil || c.ChatID == 0 {
			return c.invalid(chatKey, "must be one numeric chat id, not a name; remove it and run `bridge setup` to pair")
		}
	}
	c.OwnerID = max(c.ChatID, 0)
	if text := c.Get(ownerKey); text != "" {
		if c.OwnerID, err = strconv.ParseInt(text, 10, 64); err != nil || c.OwnerID <= 0 {
			return c.invalid(ownerKey, "must be one user's numeric id, which is positive")
		}
	}
	return nil
}

func (c *Config) loadAllowed() error {
	const key = "TELEGRAM_ALLOWED_CHAT_IDS"
	separator := func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }
	for i, text := range strings.FieldsFunc(c.Get(key), separator) {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil || id == 0 {
			return c.invalid(key, fmt.Sprintf("must be numeric ids separated by commas, and item %d is not one", i+1))
		}
		if !slices.Contains(c.Allowed, id) {
			c.Allowed = append(c.Allowed, id)
		}
	}
	return nil
}

func (c *Config) loadURL() error {
	const key = "TELEGRAM_API_URL"
	c.APIURL = strings.TrimRight(cmp.Or(c.Get(key), HostedAPI), "/")
	u, err := url.Parse(c.APIURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(c.APIURL, "?# ") {
		return c.invalid(key, "must be a server's address that starts with http:// or https:// and has no query")
	}
	return nil
}

func (c *Config) loadPaths() error {
	var problems []error
	resolve := func(key, path string) string {
		path, err := ExpandHome(path)
		if err != nil {
			problems = append(problems, c.invalid(key, err.Error()))
		}
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(c.Home, path)
	}
	const notesKey, rootsKey = "BRIDGE_NOTES_DIR", "BRIDGE_PROJECT_ROOTS"
	c.NotesDir = resolve(notesKey, cmp.Or(c.Get(notesKey), "notes"))
	const directivesKey = "BRIDGE_DIRECTIVES_FILE"
	c.Directives = resolve(directivesKey, cmp.Or(c.Get(directivesKey), c.Directives))
	list := func(key string) (paths []string) {
		for _, path := range filepath.SplitList(c.Get(key)) {
			if path = strings.TrimSpace(path); path != "" {
				paths = append(paths, resolve(key, path))
			}
		}
		return paths
	}
	c.ProjectRoots, c.SandboxRead = list(rootsKey), list("BRIDGE_SANDBOX_READ")
	const sandboxKey = "BRIDGE_SANDBOX"
	if choice := strings.ToLower(c.Get(sandboxKey)); choice != "" && choice != "on" {
		if c.NoSandbox = true; choice != "off" {
			problems = append(problems, c.invalid(sandboxKey, "must be on or off"))
		}
	}
	program := func(key, name string) string {
		if name = cmp.Or(c.Get(key), name); strings.ContainsAny(name, `/\`) {
			return resolve(key, name)
		}
		return name
	}
	c.Claude, c.Codex = program("BRIDGE_CLAUDE", "claude"), program("BRIDGE_CODEX", "codex")
	return errors.Join(problems...)
}

// Programs returns each engine's program by the engine's name.
func (c *Config) Programs() map[string]string {
	return map[string]string{"claude": c.Claude, "codex": c.Codex}
}
