package access

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/sys/proc"
)

// Key is the setting that lists the allowed ids.
const Key = "TELEGRAM_ALLOWED_CHAT_IDS"

// AtTerminal fails in any process that the bridge started: an agent, its tools, or a script's program.
func AtTerminal(cfg *config.Config) error {
	daemon, err := control.Find(cfg.State)
	if os.Getenv("BRIDGE_CHILD") != "" || control.InRun() || err == nil && proc.DescendsFrom(daemon.Process.PID) {
		return errors.New("this works only at the computer's own terminal, not from the chat, a script or an agent's run")
	}
	return nil
}

// Add stores further allowed ids.
func Add(cfg *config.Config, ids []int64) error { return save(cfg, slices.Concat(cfg.Allowed, ids)) }

// Remove takes ids off the stored list.
func Remove(cfg *config.Config, ids []int64) error {
	for _, id := range ids {
		if id == cfg.OwnerID || id == cfg.ChatID {
			return fmt.Errorf("%d is the owner's, and is always allowed: `bridge setup --again` changes the owner", id)
		} else if !slices.Contains(cfg.Allowed, id) {
			return fmt.Errorf("%d is not on the list", id)
		}
	}
	return save(cfg, slices.DeleteFunc(slices.Clone(cfg.Allowed), func(id int64) bool { return slices.Contains(ids, id) }))
}

func save(cfg *config.Config, ids []int64) error {
	if err := AtTerminal(cfg); err != nil {
		return err
	}
	if cfg.Source(Key) == "environment" {
		return fmt.Errorf("%s is set in the environment, which wins over .env: change or unset it there", Key)
	}
	slices.Sort(ids)
	var list []string
	for _, id := range slices.Compact(ids) {
		list = append(list, strconv.FormatInt(id, 10))
	}
	if err := cfg.Create(); err != nil {
		return err
	}
	return cfg.Save(map[string]string{Key: strings.Join(list, ",")})
}
