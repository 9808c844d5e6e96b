import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

interface Props {
  summary: ReactNode;
  className?: string;
  children: ReactNode;
}

/** What it hides is drawn only once it is opened, since a thread holds hundreds of snapshots. */
export function Disclosure({ summary, className = "", children }: Props): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary
        className={`flex list-none items-center gap-2 rounded-xl [&::-webkit-details-marker]:hidden ${className}`}
      >
        {summary}
        <ChevronRight className={`text-soft ${isOpen ? "rotate-90" : ""}`} />
      </summary>
      {isOpen && children}
    </details>
  );
}
