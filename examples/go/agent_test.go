package shop

import (
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

func expectAnswer(t *testing.T, question, want string) {
	t.Helper()
	take := openTake(t)
	client := openai.NewClient(
		option.WithBaseURL(take.Getenv("OPENAI_BASE_URL")),
		option.WithAPIKey(take.Getenv("OPENAI_API_KEY")),
	)
	got, err := Ask(t.Context(), client, question)
	if err != nil {
		t.Fatal(err)
	}
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAppliesACoupon(t *testing.T) {
	t.Parallel()
	expectAnswer(t, "Apply coupon SAVE10", "You get 10% off.")
}

func TestRefuses(t *testing.T) {
	t.Parallel()
	for _, code := range []string{"free", "old5"} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			expectAnswer(t, "Apply coupon "+code, "That coupon is not valid.")
		})
	}
}

func TestShipping(t *testing.T) {
	expectAnswer(t, "When do you ship?", "We ship within two days.")
}

func TestPayment(t *testing.T) {
	expectAnswer(t, "Can I pay by card?", "We take all major cards.")
}
