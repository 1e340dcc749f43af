package presence

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"

	"bridge/host/store"
)

// Path is where the phone sends its request, followed by one of the four words.
const Path = "/presence/"

const saved store.Space = "presence"

// Phone is the endpoint through which a phone declares. Its key opens nothing else.
type Phone struct {
	DB      *store.DB
	Tracker *Tracker

	mu sync.Mutex
}

// Key returns the key, which is made on first use and then kept. With renew it replaces the old one.
func (p *Phone) Key(renew bool) (key string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if found, err := saved.Get(p.DB, "key", &key); err != nil || found && !renew {
		return key, err
	}
	key = rand.Text()
	return key, p.DB.Do(saved.Set("key", key))
}

// ServeHTTP takes GET as well as POST, since that is what the simplest automations send.
func (p *Phone) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key, err := p.Key(false)
	given := cmp.Or(r.URL.Query().Get("key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	switch {
	case err != nil:
		http.Error(w, "the bridge cannot read its database", http.StatusInternalServerError)
	case subtle.ConstantTimeCompare([]byte(given), []byte(key)) != 1:
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "wrong key: use the address that `bridge presence --phone` prints", http.StatusUnauthorized)
	case r.Method != http.MethodGet && r.Method != http.MethodPost:
		w.Header().Set("Allow", "GET, POST")
		http.Error(w, "use GET or POST", http.StatusMethodNotAllowed)
	default:
		p.declare(w, r)
	}
}

func (p *Phone) declare(w http.ResponseWriter, r *http.Request) {
	var now Declared
	err := p.Tracker.Declare(r.Context(), strings.TrimPrefix(r.URL.Path, Path))
	if err == nil {
		now, err = p.Tracker.Declared(r.Context())
	}
	switch {
	case errors.Is(err, ErrUnknownState):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(now) // the phone may have left
	}
}
