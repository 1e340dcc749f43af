// Package setup is the first run: it asks for the bot's token at the terminal, pairs the bot with its owner, and asks
// for their folders.
package setup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"

	"github.com/skip2/go-qrcode"
	"golang.org/x/term"

	"bridge/host/chat/access"
	"bridge/host/chat/render"
	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/control"
)

const (
	tokenKey = "TELEGRAM_BOT_TOKEN"
	chatKey  = "TELEGRAM_CHAT_ID"
	ownerKey = "BRIDGE_OWNER_ID"
)

// ErrNoToken means that the user chose to go on without Telegram.
var ErrNoToken = errors.New("no token was given")

// Possible returns an error that says what to set, if there is neither a token nor a terminal at which to ask for one.
func Possible(cfg *config.Config, terminal bool) error {
	if cfg.Token != "" || cfg.Joined || terminal {
		return nil
	}
	return control.Errorf(control.Usage, "not set up: run `bridge setup` at a terminal, or set %s (from @BotFather) and %s in %s. "+
		"`bridge console` needs neither", tokenKey, chatKey, cfg.Env)
}

// Complete asks for whatever is missing, or with again for everything, and returns the settings as they then are.
// The caller holds the daemon's lock, since pairing polls.
func Complete(ctx context.Context, cfg *config.Config, again bool) (_ *config.Config, err error) {
	if cfg.Complete() && !again {
		return cfg, nil
	}
	if err := access.AtTerminal(cfg); err != nil {
		return nil, err
	}
	if cfg.Token == "" || again && cfg.Source(tokenKey) != "environment" && term.IsTerminal(int(os.Stdin.Fd())) {
		if cfg, err = askToken(ctx, cfg); err != nil {
			return nil, err
		}
	}
	if cfg.OwnerID != 0 && !again {
		return cfg, nil
	}
	return pair(ctx, cfg)
}

func save(cfg *config.Config, values map[string]string) (*config.Config, error) {
	if err := cfg.Save(values); err != nil {
		return nil, err
	}
	return config.Load()
}

func identify(ctx context.Context, cfg *config.Config, token string) (telegram.Identity, error) {
	client := telegram.NewClient(cfg.APIURL, token, cfg.Redact)
	defer client.Close()
	bot, err := telegram.Identify(ctx, client)
	if err != nil && telegram.AsError(err).BadToken() {
		return bot, control.Errorf(control.Usage, "Telegram does not know this token: it may have been revoked. @BotFather's /token shows the current one")
	}
	return bot, err
}

func askToken(ctx context.Context, cfg *config.Config) (*config.Config, error) {
	fmt.Println("In Telegram, send /newbot to @BotFather. Paste the token here, or BotFather's whole message.")
	if cfg.Token == "" {
		fmt.Println("Or press Enter to try the bot in this terminal, with no Telegram.")
	} else {
		fmt.Println("Or press Enter to keep the present bot.")
	}
	for {
		pasted, err := keys.readHidden(ctx, "Token (hidden): ")
		switch {
		case err != nil:
			return nil, err
		case pasted == "" && cfg.Token == "":
			return nil, ErrNoToken
		case pasted == "":
			return cfg, nil
		}
		token, err := config.ExtractToken(pasted)
		if err == nil {
			if _, err = identify(ctx, cfg, token); err == nil {
				return save(cfg, map[string]string{tokenKey: token})
			}
		}
		fmt.Printf("That did not work: %v.\n", err)
	}
}

func pair(ctx context.Context, cfg *config.Config) (*config.Config, error) {
	bot, err := identify(ctx, cfg, cfg.Token)
	if err != nil {
		return nil, err
	}
	offer := newOffer(bot)
	offer.Keep = cfg.OwnerID != 0
	code, err := qrcode.New(offer.Link(), qrcode.Low)
	if err != nil {
		return nil, err
	}
	fmt.Printf("\n%s\nScan this, or open the link, and tap Start. Whoever does becomes the owner of @%s.\n%s\nIt works once, for %.0f minutes.\n",
		code.ToSmallString(false), bot.Username, offer.Link(), codeLifetime.Minutes())

	client := telegram.NewClient(cfg.APIURL, cfg.Token, cfg.Redact)
	defer client.Close()
	owner, err := offer.Await(ctx, client, slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	if errors.Is(err, errExpired) {
		return nil, control.Errorf(control.TimedOut, "%v: run this again for a new one", err)
	} else if err != nil {
		return nil, errors.New("pairing was cancelled")
	}
	id := strconv.FormatInt(owner.ID, 10)
	values := map[string]string{chatKey: id, ownerKey: ""}
	if cfg.ChatID < 0 { // a group that the user chose stays the owner's chat
		values = map[string]string{ownerKey: id}
	}
	if cfg, err = save(cfg, values); err != nil {
		return nil, err
	}
	if cfg.OwnerID != owner.ID {
		return nil, control.Errorf(control.Usage, "paired, but %s or %s in the environment names another owner: unset it", chatKey, ownerKey)
	}
	fmt.Printf("Paired with %s (%d).\n", render.Visible(owner.Name), owner.ID)
	return cfg, nil
}
