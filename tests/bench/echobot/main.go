// Command echobot is the baseline of the benchmarks: a Telegram bot in Go that answers at once and stores nothing.
package main

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
)

func main() {
	echo := func(ctx context.Context, b *bot.Bot, update *models.Update) {
		if m := update.Message; m != nil {
			reply := &bot.SendMessageParams{ChatID: m.Chat.ID, Text: strings.Replace(m.Text, "/ping", "pong", 1)}
			if _, err := b.SendMessage(ctx, reply); err != nil {
				log.Print(err)
			}
		}
	}
	b, err := bot.New(os.Getenv("TELEGRAM_BOT_TOKEN"), bot.WithServerURL(os.Getenv("TELEGRAM_API_URL")),
		bot.WithDefaultHandler(echo), bot.WithNotAsyncHandlers())
	if err != nil {
		log.Fatal(err)
	}
	b.Start(context.Background())
}
