import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

const TONES = {
  info: { icon: Info, box: "bg-accent-wash", mark: "text-accent" },
  warn: { icon: TriangleAlert, box: "bg-warn-wash", mark: "text-warn" },
  bad: { icon: CircleAlert, box: "bg-bad-wash", mark: "text-bad" },
};

interface Props {
  tone: keyof typeof TONES;
  title: string;
  children?: ReactNode;
}

export function Notice({ tone, title, children }: Props): ReactNode {
  const { icon: Icon, box, mark } = TONES[tone];
  return (
    <div role={tone === "info" ? "status" : "alert"} className={`flex gap-2.5 rounded-xl p-3 text-sm ${box}`}>
      <Icon className={`mt-0.5 ${mark}`} />
      <div className="min-w-0 grow space-y-1">
        <p className={`font-medium ${mark}`}>{title}</p>
        {children && <div className="space-y-2">{children}</div>}
      </div>
    </div>
  );
}

/** The server's own words for a failure, if there is one. */
export function ErrorNotice({ title, error }: { title: string; error?: Error | null }): ReactNode {
  return (
    error && (
      <Notice tone="bad" title={title}>
        <p className="first-letter:uppercase">{error.message.replace(/^invalid_argument: /, "")}</p>
      </Notice>
    )
  );
}
