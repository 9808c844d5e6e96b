// An order desk made of Material UI's components, with the same controls as the small page.

import {
  AppBar,
  Badge,
  Button,
  Checkbox,
  Chip,
  Container,
  CssBaseline,
  Paper,
  Stack,
  Tab,
  Table,
  TableBody,
  TableCell,
  TableRow,
  Tabs,
  TextField,
  Toolbar,
  Typography,
} from "@mui/material";
import { type ReactElement, useState } from "react";
import { createRoot } from "react-dom/client";
import { FIELDS } from "./fields.ts";

function Cart(): ReactElement {
  const [count, setCount] = useState(0);
  return (
    <Stack direction="row" spacing={3} sx={{ my: 2, alignItems: "center" }}>
      <Badge badgeContent={count} color="secondary">
        <Button variant="contained" onClick={() => setCount(count + 1)}>
          Add to cart
        </Button>
      </Badge>
      <Typography>{`Cart holds ${count} mugs`}</Typography>
    </Stack>
  );
}

function OrderForm(): ReactElement {
  const [values, setValues] = useState(FIELDS.map(() => ""));
  const [placed, setPlaced] = useState("Nothing placed");
  return (
    <Paper
      component="form"
      sx={{ p: 2, mb: 2 }}
      onSubmit={(event) => {
        event.preventDefault();
        setPlaced(`Placed for ${values.join(", ")}`);
      }}
    >
      <Stack direction="row" spacing={1}>
        {FIELDS.map((label, index) => (
          <TextField
            key={label}
            label={label}
            value={values[index]}
            onChange={({ target: { value } }) => setValues((old) => old.with(index, value))}
          />
        ))}
      </Stack>
      <Button type="submit">Place order</Button>
      <Typography>{placed}</Typography>
    </Paper>
  );
}

function Orders(): ReactElement {
  return (
    <Table size="small">
      <TableBody>
        {Array.from({ length: 50 }, (_, index) => 1001 + index).map((number) => (
          <TableRow key={number} hover>
            <TableCell padding="checkbox">
              <Checkbox slotProps={{ input: { "aria-label": `Select order ${number}` } }} />
            </TableCell>
            <TableCell>{`Order ${number}`}</TableCell>
            <TableCell>
              <Chip size="small" label={number % 3 ? "Paid" : "Due"} />
            </TableCell>
            <TableCell>
              <Button size="small">Refund</Button>
            </TableCell>
          </TableRow>
        ))}
      </TableBody>
    </Table>
  );
}

createRoot(document.body.appendChild(document.createElement("div"))).render(
  <>
    <CssBaseline />
    <AppBar position="sticky">
      <Toolbar>
        <Typography variant="h6">Order desk</Typography>
      </Toolbar>
    </AppBar>
    <Container>
      <Tabs value={0}>
        <Tab label="Orders" />
        <Tab label="Customers" />
      </Tabs>
      <Cart />
      <OrderForm />
      <Orders />
    </Container>
  </>,
);
