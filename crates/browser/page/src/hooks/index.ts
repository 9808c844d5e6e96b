// Runs in the page's own world, before its first script.

import { installCauses } from "./causes";
import { installHints } from "./hints";

installCauses();
installHints();
