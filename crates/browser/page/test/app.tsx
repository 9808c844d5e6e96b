// A form with controlled and masked fields, for the driver's tests.

import { type ReactElement, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

function Shop(): ReactElement {
  const [order, setOrder] = useState({ name: "", card: "", size: "Small", day: "", gift: false });
  const [sent, setSent] = useState("");
  const [answer, setAnswer] = useState("");
  const change = (part: Partial<typeof order>): void => setOrder({ ...order, ...part });
  const grouped = (card: string): string => card.replace(/\D/g, "").replace(/(\d{4})(?=\d)/g, "$1 ");
  useEffect(() => {
    if (sent)
      void fetch("/order", { method: "POST", body: sent }).then(async (it) => setAnswer(await it.text()));
  }, [sent]);
  return (
    <main>
      <input aria-label="Name" value={order.name} onChange={(it) => change({ name: it.target.value })} />
      <input
        aria-label="Card"
        value={order.card}
        onChange={(it) => change({ card: grouped(it.target.value) })}
      />
      <select aria-label="Size" value={order.size} onChange={(it) => change({ size: it.target.value })}>
        <option>Small</option>
        <option>Large</option>
      </select>
      <input
        aria-label="Day"
        type="date"
        value={order.day}
        onChange={(it) => change({ day: it.target.value })}
      />
      <input
        aria-label="Gift"
        type="checkbox"
        checked={order.gift}
        onChange={(it) => change({ gift: it.target.checked })}
      />
      <button type="button" onClick={() => setTimeout(() => setSent(JSON.stringify(order)))}>
        Order
      </button>
      <p>{answer}</p>
    </main>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(<Shop />);
